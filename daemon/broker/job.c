#include "broker/job.h"

#include <math.h>

#include "broker/buffer.h"
#include "broker/device.h"

int job_new(client *owner, job_kind kind, job **created, failure *why)
{
    broker *host = owner->user->broker;
    if (host->stopping)
        return fail(why, ERROR_DISCONNECTED, "the service is stopping; submit the job again");
    charge receipt;
    int r = quota_charge(&owner->user->quota, QUOTA_JOBS, 1, &receipt, why);
    if (r < 0)
        return r;

    job *self = *created = g_new(job, 1);
    *self = (job){
        .id = ++host->last_job,
        .kind = kind,
        .client = client_ref(owner),
        .charge = receipt,
        .submitted = g_get_monotonic_time(),
        .buffers = g_ptr_array_new_with_free_func(buffer_unref),
        .link.data = self,
    };
    g_hash_table_insert(host->jobs, &self->id, self);
    return 0;
}

void job_free(job *self)
{
    job_move(self, NULL);
    if (self->heir)
        job_wake(self->heir);
    g_hash_table_remove(job_broker(self)->jobs, &self->id);
    for (size_t i = 0; i < self->node_count; i++)
        g_free(self->nodes[i].detail);
    g_free(self->nodes);
    g_free(self->wish);
    g_ptr_array_unref(self->buffers);
    json_object_put(self->request);
    json_object_put(self->faults);
    json_object_put(self->results);
    quota_refund(&self->charge);
    client_unref(self->client);
    g_free(self);
}

broker *job_broker(const job *self)
{
    return self->client->user->broker;
}

const char *job_kind_name(job_kind kind)
{
    static const char *const names[] = {
        [JOB_RUN] = "run",
        [JOB_ANALYSE] = "analyse",
        [JOB_MEASURE] = "measure",
        [JOB_CACHE_LIST] = "cache-list",
        [JOB_CACHE_CLEAR] = "cache-clear",
        [JOB_VERIFY] = "verify",
        [JOB_WARM] = "warm",
        [JOB_CHECK] = "check",
    };
    return names[kind];
}

job *job_find(const broker *owner, uint64_t id)
{
    return g_hash_table_lookup(owner->jobs, &id);
}

static int compare_ids(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

GArray *job_list_ids(const broker *owner)
{
    GArray *ids = g_array_new(false, false, sizeof(uint64_t));
    GHashTableIter each;
    g_hash_table_iter_init(&each, owner->jobs);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
        g_array_append_vals(ids, id, 1);
    g_array_sort(ids, compare_ids);
    return ids;
}

void job_move(job *self, GQueue *place)
{
    if (self->place)
        g_queue_unlink(self->place, &self->link);
    self->place = place;
    if (place)
        g_queue_push_tail_link(place, &self->link);
}

void job_wake(job *self)
{
    job_move(self, &job_broker(self)->woken);
}

void job_add_fault(job *self, const device *where, const char *module, reason fault, const char *message)
{
    if (!self->faults)
        self->faults = json_object_new_object();
    json_object *entry = ledger_add(self->faults, module, where->id, LEDGER_NO_USER, 0);
    json_set_string(entry, "result", reason_name(fault));
    json_set_string(entry, "message", message);
}

json_object *job_find_fault(const job *self, const device *where, const char *module)
{
    if (!self->faults)
        return NULL;
    json_object *own = ledger_find(self->faults, module, where->id, LEDGER_NO_USER);
    return own ? own : ledger_find(self->faults, NULL, where->id, LEDGER_NO_USER);
}

static json_object *summarise(const job *self, const char *state)
{
    json_object *summary = json_object_new_object();
    json_set_integer(summary, "id", (int64_t)self->id);
    json_set_string(summary, "kind", job_kind_name(self->kind));
    json_set_string(summary, "state", state);
    json_set_integer(summary, "pid", self->client->pid);
    json_set_string(summary, "program", self->client->program);
    json_set_integer(summary, "time", (g_get_real_time() - g_get_monotonic_time() + self->submitted) / G_USEC_PER_SEC);
    json_object *modules = json_add_array(summary, "modules");
    for (size_t i = 0; i < self->node_count; i++)
        json_object_array_add(modules, json_object_get(json_object_object_get(self->nodes[i].module, "name")));
    json_object *output = json_member(self->request, "output", json_type_object);
    if (output) {
        json_set_integer(summary, "width", json_integer(output, "width", 0));
        json_set_integer(summary, "height", json_integer(output, "height", 0));
    }
    return summary;
}

json_object *job_summarise(const job *self)
{
    bool waiting = self->place == &job_broker(self)->waiting;
    json_object *summary = summarise(self, self->started ? "running" : waiting ? "waiting" : "queued");
    json_set_number(summary, "progress", self->progress);
    json_set_string(summary, "device", self->device ? self->device->id : NULL);
    return summary;
}

void job_finish(job *self, json_object *report)
{
    job_broker(self)->events->job_finished(self, report);
    if (!self->call) {
        AUTO_JSON *summary = summarise(self, json_string(report, "error", NULL) ? "failed" : "done");
        json_object_object_foreach (report, key, value)
            if (!g_str_equal(key, "statistics") && !g_str_equal(key, "results"))
                json_set(summary, key, json_object_get(value));
        user_remember_job(self->client->user, summary);
    }
    job_free(self);
}

static double milliseconds(json_object *untrusted)
{
    double ms = json_object_get_double(untrusted);
    return isfinite(ms) && ms > 0 ? ms : 0;
}

static void count_run(job *self, const json_object *done)
{
    self->device->jobs++;
    int64_t memory = json_integer(done, "memory", 0);
    self->device->memory_in_use = (uint64_t)MAX(memory, 0);
    device_changed(self->device);

    size_t fallbacks = 0;
    for (size_t i = 0; i < self->node_count; i++) {
        fallbacks += self->nodes[i].reason != REASON_NONE;
        if (self->nodes[i].on_device)
            device_ran_well(self->device, self->nodes[i].module);
    }
    if (fallbacks > 0 && self->first_choice) {
        self->first_choice->fallbacks += fallbacks;
        device_changed(self->first_choice);
    }
}

void job_finish_run(job *self, const json_object *done)
{
    AUTO_JSON *report = json_object_new_object();
    json_object *nodes = json_add_array(report, "nodes"), *times = json_member(done, "ms", json_type_array);
    for (size_t i = 0; i < self->node_count; i++) {
        const job_node *node = &self->nodes[i];
        json_object *entry = json_append_object(nodes);
        json_set_string(entry, "module", json_string(node->module, "name", ""));
        json_set_string(entry, "device", node->on_device ? self->device->id : "cpu");
        json_set_string(entry, "backend", node->on_device ? "opencl" : "cpu");
        json_set_string(entry, "reason", reason_name(node->reason));
        json_set_string(entry, "detail", node->detail);
        json_set_number(entry, "ms", milliseconds(times ? json_object_array_get_idx(times, i) : NULL));
    }
    json_set_number(report, "ms", (double)(g_get_monotonic_time() - self->submitted) / 1000);
    json_set_number(report, "check_ms", milliseconds(json_object_object_get(done, "check_ms")));
    json_set_integer(report, "tiles", json_integer(done, "tiles", 0));
    count_run(self, done);
    job_finish(self, report);
}

void job_finish_if_results_complete(job *self)
{
    if (json_length(self->results) < self->results_due) {
        self->progress = (double)json_length(self->results) / (double)self->results_due;
        job_broker(self)->events->job_progressed(self);
        return;
    }
    AUTO_JSON *report = json_object_new_object();
    json_set(report, "results", json_object_get(self->results));
    job_finish(self, report);
}

void job_fail(job *self, error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    failure why;
    fail(&why, kind, "%s", message);

    AUTO_JSON *report = json_object_new_object();
    g_autofree char *name = g_strconcat(ERROR_BUS_PREFIX, error_kind_name(kind), NULL);
    json_set_string(report, "error", name);
    json_set_string(report, "message", why.message);
    job_finish(self, report);
}
