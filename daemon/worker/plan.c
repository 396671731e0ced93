#include "worker/plan.h"

#include <string.h>

#include "worker/catalogue.h"
#include "worker/demand.h"
#include "worker/execute.h"

enum {
    MAX_PASSES = 50000,
    MAX_TABLE_GIB = 1,
    MAX_REACH = 8 * MAX_CANVAS_EDGE,
    MAX_PLANE_EDGE = 2 * MAX_CANVAS_EDGE, /* an intermediate may overhang the canvas */
};

void plan_init(gpc_plan *plan, task *work, sink_runner run, void *context)
{
    *plan = (gpc_plan){
        .work = work,
        .run = run,
        .run_context = context,
        .tile_limit = MAX_PLANE_EDGE,
        .passes = g_array_sized_new(false, false, sizeof(pass), 8),
        .producers = g_array_set_size(g_array_new(false, true, sizeof(int)), 1), /* plane 0 is none */
        .stored = views_new(1),
        .images = g_array_new(false, false, sizeof(image)),
        .nodes = g_array_new(false, true, sizeof(node)),
        .blocks = g_ptr_array_new_with_free_func(free),
    };
}

void plan_clear(gpc_plan *plan)
{
    g_array_unref(plan->passes);
    g_array_unref(plan->producers);
    g_array_unref(plan->stored);
    g_array_unref(plan->images);
    g_array_unref(plan->nodes);
    g_ptr_array_unref(plan->blocks);
}

static node *current_node(const gpc_plan *plan)
{
    return plan_node(plan, (int)plan->nodes->len - 1);
}

/* Every message names the module being planned. */
__attribute__((format(printf, 3, 0))) static int record(gpc_plan *plan, error_kind kind, const char *format,
                                                        va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    if (plan->status == 0)
        plan->status = fail(&plan->work->why, kind, "%s: %s", current_node(plan)->module->program->name, message);
    return plan->status;
}

int plan_fail(gpc_plan *plan, error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(plan, kind, format, arguments);
    va_end(arguments);
    return plan->status;
}

void gpc_plan_refuse(gpc_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(plan, ERROR_BAD_PARAMETER, format, arguments);
    va_end(arguments);
}

static bool is_sound(const gpc_plan *plan, const pass *added)
{
    bool sound =
        added->width > 0 && added->height > 0 && added->outputs >= 0 &&
        (!added->kernel || (added->inputs <= added->kernel->inputs && added->outputs <= added->kernel->outputs));
    for (const gpc_read *read = added->reads; read < added->reads + added->inputs; read++)
        sound &= read->plane.id > 0 && read->plane.id < plan_plane_count(plan) &&
                 (int64_t)read->x.before + read->x.after >= 0 && (int64_t)read->y.before + read->y.after >= 0;
    return sound;
}

static bool is_within_reach(const pass *added)
{
    bool within = true;
    for (const gpc_read *read = added->reads; read < added->reads + added->inputs; read++)
        within &= MAX(llabs(reach_start(read->x, 0)), llabs(reach_end(read->x, added->width - 1))) <= MAX_REACH &&
                  MAX(llabs(reach_start(read->y, 0)), llabs(reach_end(read->y, added->height - 1))) <= MAX_REACH;
    return within;
}

/* After a failure the outputs still get a size, so that the module's own arithmetic stays sane. */
static void add_pass(gpc_plan *plan, pass *added, gpc_plane *outputs)
{
    if (plan_pass_count(plan) == MAX_PASSES)
        plan_fail(plan, ERROR_LIMIT_EXCEEDED, "the job needs more than %d passes", MAX_PASSES);
    if (added->width > MAX_PLANE_EDGE || added->height > MAX_PLANE_EDGE)
        plan_fail(plan, ERROR_LIMIT_EXCEEDED, "a result of %dx%d pixels is too large", added->width, added->height);
    if (!is_within_reach(added))
        plan_fail(plan, ERROR_LIMIT_EXCEEDED, "at this size and scale it would read beyond %d pixels", MAX_REACH);
    if (plan->status == 0 && !is_sound(plan, added))
        plan_fail(plan, ERROR_FAILED, "the module planned an impossible pass; please report this");

    added->node = (int)plan->nodes->len - 1;
    added->span = added->image < 0 ? plan->span : -1 - added->image;
    added->native_only = plan->analysing;
    added->first_plane = plan_plane_count(plan);
    int index = plan_pass_count(plan);
    for (int i = 0; i < added->outputs; i++) {
        outputs[i] = (gpc_plane){plan->status == 0 ? added->first_plane + i : 0, added->width, added->height};
        if (plan->status == 0)
            g_array_append_val(plan->producers, index);
    }
    if (plan->status == 0) {
        g_array_set_size(plan->stored, plan->producers->len);
        g_array_append_vals(plan->passes, added, 1);
    }
}

static pass pass_running(const gpc_pass *declared)
{
    pass running = {
        .kernel = declared->kernel,
        .image = -1,
        .width = declared->width ? declared->width : declared->reads[0].plane.width,
        .height = declared->height ? declared->height : declared->reads[0].plane.height,
        .outputs = declared->outputs ? declared->outputs : declared->kernel->outputs,
    };
    for (; running.inputs < GPC_MAX_PLANES && declared->reads[running.inputs].plane.id; running.inputs++)
        running.reads[running.inputs] = declared->reads[running.inputs];
    if (declared->uniforms)
        memcpy(running.uniforms, declared->uniforms, declared->kernel->uniforms_size);
    return running;
}

void gpc_plan_pass(gpc_plan *plan, const gpc_pass *declared, gpc_plane *outputs)
{
    pass added = pass_running(declared);
    add_pass(plan, &added, outputs);
}

gpc_plane gpc_plan_table(gpc_plan *plan, const float *values, int width, int height)
{
    gpc_plane table;
    plan->table_bytes += view_bytes((gpc_rect){0, 0, width, height});
    if (plan->table_bytes >> 30 >= MAX_TABLE_GIB)
        plan_fail(plan, ERROR_LIMIT_EXCEEDED, "the job would hold over %d GiB of tables; split it", MAX_TABLE_GIB);
    add_pass(plan, &(pass){.image = -1, .width = width, .height = height, .outputs = 1}, &table);
    if (plan->status < 0)
        return table;
    gpc_view *view = views_at(plan->stored, table.id);
    *view = view_new((gpc_rect){0, 0, width, height});
    if (!view->data)
        plan_fail(plan, ERROR_OUT_OF_MEMORY, "no memory for a table of %dx%d", width, height);
    for (int y = 0; view->data && y < height; y++)
        memcpy(view_at(view, 0, y), values + (size_t)y * width, width * sizeof *values);
    return table;
}

pass pass_collecting(const gpc_plane *planes, int count, int node)
{
    pass collecting = {
        .node = node, .image = -1, .width = planes->width, .height = planes->height, .inputs = count, .outputs = count};
    for (int i = 0; i < count; i++)
        collecting.reads[i] = gpc_at(planes[i]);
    return collecting;
}

pass pass_collecting_outputs(const gpc_plan *plan, int index)
{
    const pass *writer = plan_pass(plan, index);
    gpc_plane planes[GPC_MAX_PLANES] = {0};
    for (int i = 0; i < writer->outputs; i++)
        planes[i] = plan_plane(plan, writer->first_plane + i);
    return pass_collecting(planes, writer->outputs, writer->node);
}

bool pass_reads(const pass *self, int plane)
{
    bool found = false;
    for (int i = 0; i < self->inputs; i++)
        found |= self->reads[i].plane.id == plane;
    return found;
}

void gpc_plan_keep(gpc_plan *plan, gpc_plane *planes, int count)
{
    bool alike = count > 0 && count <= GPC_MAX_PLANES;
    for (int i = 1; alike && i < count; i++)
        alike = planes[i].width == planes->width && planes[i].height == planes->height;
    if (!alike) {
        plan_fail(plan, ERROR_FAILED, "the module keeps planes of different sizes; please report this");
        return;
    }
    pass added = pass_collecting(planes, count, 0);
    add_pass(plan, &added, planes);
}

bool gpc_plan_compute(gpc_plan *plan, const gpc_plane *planes, int count, const float **values)
{
    gpc_plane kept[GPC_MAX_PLANES];
    memcpy(kept, planes, MIN(count, GPC_MAX_PLANES) * sizeof *planes);
    gpc_plan_keep(plan, kept, count);
    if (plan->status == 0)
        plan->status = execute_last_pass(plan, (gpc_rect){0, 0, kept->width, kept->height});

    for (int i = 0; plan->status == 0 && i < count; i++) {
        float *tight = floats_new((size_t)kept->width * kept->height);
        if (!tight)
            return plan_fail(plan, ERROR_OUT_OF_MEMORY, "no memory for statistics") == 0;
        g_ptr_array_add(plan->blocks, tight);
        for (int y = 0; y < kept->height; y++)
            memcpy(tight + (size_t)y * kept->width, view_at(views_at(plan->stored, kept[i].id), 0, y),
                   kept->width * sizeof *tight);
        values[i] = tight;
    }
    return plan->status == 0;
}

static int input_index(gpc_plan *plan, const char *name)
{
    const gpc_module *module = current_node(plan)->module;
    const gpc_input *input = module_input(module, name);
    if (!input)
        plan_fail(plan, ERROR_FAILED, "the module did not declare its input '%s'; please report this", name);
    return input ? (int)(input - module->inputs) : 0;
}

gpc_picture gpc_plan_input(gpc_plan *plan, const char *name)
{
    return current_node(plan)->inputs[input_index(plan, name)];
}

void gpc_plan_peaks(gpc_plan *plan, const char *name, float peaks[2])
{
    int index = current_node(plan)->input_images[input_index(plan, name)];
    peaks[0] = peaks[1] = 0;
    if (index < 0 || !plan_image(plan, index)->data)
        plan_fail(plan, ERROR_INVALID_JOB, "'%s' must be an image with its pixels, which decide the margin", name);
    if (plan->status < 0)
        return;
    image_peaks(plan_image(plan, index), current_node(plan)->module->plumbing, plan->work, peaks);
    plan->status = task_check_cancelled(plan->work);
}

gpc_picture plan_unpack(gpc_plan *plan, const image *source)
{
    gpc_layout layout = {source->sample, source->channels, source->channels};
    pass added = pass_running(&(gpc_pass){.kernel = current_node(plan)->module->plumbing->unpack,
                                          .uniforms = &layout,
                                          .width = source->canvas_width,
                                          .height = source->canvas_height,
                                          .outputs = source->channels});
    added.image = (int)plan->images->len;
    g_array_append_vals(plan->images, source, 1);
    gpc_picture picture = {.channels = source->channels, .scale = source->scale};
    add_pass(plan, &added, picture.plane);
    return picture;
}

void plan_pack(gpc_plan *plan, gpc_picture picture, const image *target)
{
    gpc_layout layout = {target->sample, target->channels, MIN(picture.channels, target->channels)};
    gpc_pass declared = {.kernel = current_node(plan)->module->plumbing->pack, .uniforms = &layout};
    for (int c = 0; c < layout.planes; c++)
        declared.reads[c] = gpc_around(picture.plane[c], plan->pack_overhang, 0);
    pass added = pass_running(&declared);
    added.image = (int)plan->images->len;
    g_array_append_vals(plan->images, target, 1);
    add_pass(plan, &added, picture.plane);
}
