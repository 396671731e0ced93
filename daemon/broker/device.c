#include "broker/device.h"

#include <errno.h>

#include "broker/runner.h"
#include "broker/store.h"
#include "broker/survey.h"
#include "broker/tester.h"
#include "broker/timing.h"
#include "model/names.h"

enum {
    ANNOUNCE_MS = 1000,
};

device *device_new(broker *owner, json_object *description)
{
    device *self = g_new(device, 1);
    *self = (device){.broker = owner,
                     .id = g_strdup(json_string(description, "id", "")),
                     .description = json_object_get(description)};
    self->runner = runner_new(self);
    self->tester = tester_new();
    return self;
}

device *device_at(const broker *owner, guint index)
{
    return index == 0 ? owner->cpu : owner->devices->pdata[index - 1];
}

device *device_find(const broker *owner, const char *id)
{
    for (guint i = 0; i <= owner->devices->len; i++)
        if (g_str_equal(device_at(owner, i)->id, id))
            return device_at(owner, i);
    return NULL;
}

bool device_is_cpu(const device *self)
{
    return self == self->broker->cpu;
}

/* The device that was meant may belong to a driver that could not list it. */
static void add_drivers_fault(const broker *owner, failure *why)
{
    AUTO_JSON *drivers = survey_list_drivers(owner);
    for (size_t i = 0; i < json_length(drivers); i++) {
        json_object *report = json_object_array_get_idx(drivers, i);
        const char *message = json_string(report, "message", NULL);
        if (!message)
            continue;
        fail(why, why->kind, "%s; the driver %s is at fault (%.200s), see `gpuctl doctor`", why->message,
             json_string(report, "icd", ""), message);
        return;
    }
}

int device_resolve(const broker *owner, const char *typed, device **found, failure *why)
{
    *found = device_find(owner, typed);
    if (*found)
        return 0;
    AUTO_JSON *descriptions = json_object_new_array();
    for (guint i = 0; i <= owner->devices->len; i++)
        json_object_array_add(descriptions, json_object_get(device_at(owner, i)->description));
    int index = names_find_device(descriptions, typed, why);
    if (index >= 0)
        *found = device_at(owner, (guint)index);
    else if (index != -ENOTUNIQ)
        add_drivers_fault(owner, why);
    return MIN(index, 0);
}

int device_select(const broker *owner, const char *typed, device **named, failure *why)
{
    *named = NULL;
    g_autofree char *word = g_ascii_strdown(typed, -1);
    if (g_strv_contains((const char *[]){"", "all", "auto", "opencl", NULL}, word))
        return 0;
    int r = device_resolve(owner, typed, named, why);
    if (r >= 0 && device_is_cpu(*named))
        return fail(why, ERROR_UNKNOWN_DEVICE,
                    "'%.64s' is the cpu device, which is the fallback and the reference, so "
                    "it has no rules, tests or compiled kernels; name an OpenCL device",
                    typed);
    return r;
}

void device_describe(device *self, const json_object *untrusted, const worker *speaker)
{
    AUTO_JSON *description = worker_copy_plain(untrusted);
    if (!description)
        return;
    json_set_string(description, "id", self->id);
    json_set_string(description, "backend", device_is_cpu(self) ? "cpu" : "opencl");
    json_set_string(description, "icd", json_string(self->description, "icd", NULL));
    if (!self->lost && json_object_equal(description, self->description))
        return;
    if (!g_str_equal(json_string(description, "fingerprint", ""), json_string(self->description, "fingerprint", ""))) {
        runner_leave_driver(self, speaker);
        tester_leave_driver(self, speaker);
    }
    timing_follow_driver(self, description);
    json_object_put(self->description);
    self->description = g_steal_pointer(&description);
    self->lost = false;
    self->broker->changed = true;
    self->broker->events->device_changed(self->broker, self);
}

verdict_subject device_subject(const device *self, const json_object *module)
{
    return (verdict_subject){self->broker->verdicts->ledger, self->description, module, g_get_real_time()};
}

const char *device_health(const device *self)
{
    if (self->lost)
        return "lost";
    verdict_subject subject = device_subject(self, NULL);
    if (verdict_fault(verdict_find(&subject)))
        return "failed";
    JSON_EACH_VALUE (self->broker->modules, module) {
        subject.module = module;
        if (verdict_fault(verdict_find(&subject)))
            return "degraded";
    }
    return "ok";
}

bool device_loses_context_again(device *self, const json_object *module)
{
    bool again = module && self->context_killer == module;
    self->context_killer = again ? NULL : module;
    return again;
}

void device_ran_well(device *self, const json_object *module)
{
    if (self->context_killer == module)
        self->context_killer = NULL;
}

void device_recall(device *self)
{
    json_object *note = ledger_find(self->broker->history->ledger, NULL, self->id, LEDGER_NO_USER);
    self->jobs = (uint64_t)json_integer(note, "jobs", 0);
    self->fallbacks = (uint64_t)json_integer(note, "fallbacks", 0);
    self->crashes = (uint64_t)json_integer(note, "crashes", 0);
    self->last_error_time = json_integer(note, "last_error_time", 0);
    fail(&self->last_error, ERROR_FAILED, "%s", json_string(note, "last_error", ""));
}

static void write_note(const device *self)
{
    store *history = self->broker->history;
    json_object *note = ledger_add(history->ledger, NULL, self->id, LEDGER_NO_USER, g_get_real_time());
    json_set_integer(note, "jobs", (int64_t)self->jobs);
    json_set_integer(note, "fallbacks", (int64_t)self->fallbacks);
    json_set_integer(note, "crashes", (int64_t)self->crashes);
    json_set_integer(note, "last_error_time", self->last_error_time);
    json_set_string(note, "last_error", self->last_error.message);
    history->dirty = true;
}

void device_announce_changes(broker *owner)
{
    for (guint i = 0; i <= owner->devices->len; i++) {
        device *self = device_at(owner, i);
        if (!self->unannounced)
            continue;
        self->unannounced = false;
        write_note(self);
        owner->events->device_changed(owner, self);
    }
}

static void on_health_timer(uv_timer_t *timer)
{
    device_announce_changes(timer->data);
    timing_save(timer->data, true);
}

void device_changed(device *self)
{
    self->unannounced = true;
    if (!uv_is_active((uv_handle_t *)&self->broker->health_timer))
        uv_timer_start(&self->broker->health_timer, on_health_timer, ANNOUNCE_MS, 0);
}

void device_note_error(device *self, const char *module, const char *message)
{
    fail(&self->last_error, ERROR_FAILED, "%s%s%s", module ? module : "", module ? ": " : "", message);
    self->last_error_time = g_get_real_time() / G_USEC_PER_SEC;
    device_changed(self);
}

worker *device_start_worker(device *self, const worker_owner *callbacks)
{
    const settings *paths = &self->broker->settings;
    const char *cpu[] = {paths->cpu_program, paths->cache_directory, NULL};
    const char *opencl[] = {paths->opencl_program,  "serve", json_string(self->description, "icd", ""), self->id,
                            paths->cache_directory, NULL};
    worker *started = worker_start(self->broker, device_is_cpu(self) ? cpu : opencl, callbacks, self);
    worker_watch(started, paths->hang_ms);
    return started;
}
