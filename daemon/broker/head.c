#include "broker/head.h"

#include "broker/device.h"
#include "broker/dispatch.h"
#include "broker/placement.h"
#include "broker/track.h"
#include "model/chain.h"
#include "model/extent.h"

enum {
    PADDING = 64,      /* pixels, so that a viewport's head outlasts a radius that is dragged up */
    MEMORY_SHARE = 16, /* of the machine's, for one head */
    LONGEST_EDGE = 1 << 21,
};

typedef struct {
    const char *start, *length, *canvas;
} axis;

static const axis axes[] = {{"x", "width", "canvas_width"}, {"y", "height", "canvas_height"}};

head *head_new(size_t cut)
{
    head *self = g_rc_box_new0(head);
    self->cut = cut;
    return self;
}

static void empty(void *data)
{
    head *self = data;
    g_clear_pointer(&self->memory, buffer_unref);
    g_clear_pointer(&self->image, json_object_put);
    g_clear_pointer(&self->report, json_object_put);
}

void head_unref(head *self)
{
    g_rc_box_release_full(self, empty);
}

head *head_acquire(head *self)
{
    self->users++;
    return g_rc_box_acquire(self);
}

void head_release(head *self)
{
    job *unwanted = --self->users == 0 ? g_steal_pointer(&self->maker) : NULL;
    if (unwanted) {
        unwanted->fills = NULL;
        empty(self);
        dispatch_cancel(unwanted);
    }
    head_unref(self);
}

static int64_t coordinate(const json_object *image, const char *key)
{
    int64_t value = json_integer(image, key, 0);
    return CLAMP(value, 0, LONGEST_EDGE);
}

bool head_covers(const head *self, const json_object *wanted)
{
    bool covers = self->report;
    for (const axis *along = axes; covers && along < axes + G_N_ELEMENTS(axes); along++) {
        int64_t start = coordinate(self->image, along->start), needed = coordinate(wanted, along->start);
        covers = start <= needed &&
                 start + coordinate(self->image, along->length) >= needed + coordinate(wanted, along->length);
    }
    return covers;
}

static bool is_barred(job *asking, const device *where, json_object *module)
{
    return placement_obstacle(asking, where, module).reason != REASON_NONE;
}

bool head_is_trusted(const head *self, job *asking)
{
    return !job_ran_where(asking, json_member(self->report, "nodes", json_type_array), is_barred);
}

static json_object *describe(const json_object *wanted, int64_t padding)
{
    int64_t channels = json_integer(wanted, "channels", 0);
    json_object *image = json_object_new_object();
    json_set_string(image, "format", channels == 1 ? "gray_f32" : channels == 3 ? "rgb_f32" : "rgba_f32");
    json_set_number(image, "scale", json_number(wanted, "scale", 1));
    for (const axis *along = axes; along < axes + G_N_ELEMENTS(axes); along++) {
        int64_t canvas = coordinate(wanted, along->canvas), start = coordinate(wanted, along->start);
        int64_t end = MIN(start + coordinate(wanted, along->length) + padding, canvas);
        start = MAX(start - padding, 0);
        json_set_integer(image, along->canvas, canvas);
        json_set_integer(image, along->length, end - start);
        if (end - start < canvas)
            json_set_integer(image, along->start, start);
    }
    return image;
}

bool head_fill(head *self, const job *asking, const json_object *wanted, bool padded)
{
    empty(self);
    AUTO_JSON *image = describe(wanted, padded ? PADDING : 0);
    int64_t size = coordinate(image, "width") * coordinate(image, "height") *
                   (int64_t)extent_pixel_bytes(json_string(image, "format", ""));
    if (size == 0 || size > json_integer(job_broker(asking)->cpu->description, "memory", 0) / MEMORY_SHARE)
        return false;
    self->memory = track_make_room(asking->client->user, (uint64_t)size);
    if (!self->memory)
        return false;

    self->image = g_steal_pointer(&image);
    json_set_integer(self->image, "buffer", (int64_t)self->memory->id);
    self->maker = job_new_inner(asking, JOB_RUN, chain_head(asking->request, self->cut, self->image), 0, self->cut);
    self->maker->fills = self;
    g_ptr_array_add(self->maker->buffers, buffer_ref(self->memory));
    return true;
}

void head_take_report(head *self, json_object *report)
{
    self->maker = NULL;
    const char *error = json_string(report, "error", NULL);
    self->has_failed = error && !g_str_has_suffix(error, error_kind_name(ERROR_MISSING_MARGIN));
    if (error)
        empty(self);
    else
        self->report = json_object_get(report);
    while (self->waiting.head)
        job_wake(self->waiting.head->data);
}
