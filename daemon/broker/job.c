#include "broker/job.h"

#include "broker/device.h"
#include "broker/head.h"
#include "broker/record.h"
#include "broker/reuse.h"
#include "broker/timing.h"
#include "broker/track.h"

static job *make(client *owner, job_kind kind)
{
    broker *host = owner->user->broker;
    job *self = g_new(job, 1);
    *self = (job){
        .id = ++host->last_job,
        .kind = kind,
        .client = client_ref(owner),
        .submitted = g_get_monotonic_time(),
        .buffers = g_ptr_array_new_with_free_func(buffer_unref),
        .portion = 1,
        .link.data = self,
    };
    g_hash_table_insert(host->jobs, &self->id, self);
    return self;
}

int job_new(client *owner, job_kind kind, job **created, failure *why)
{
    broker *host = owner->user->broker;
    if (host->stopping)
        return fail(why, ERROR_DISCONNECTED, "the service is stopping; submit the job again");
    charge receipt;
    int r = quota_charge(&owner->user->quota, QUOTA_JOBS, 1, &receipt, why);
    if (r < 0)
        return r;
    *created = make(owner, kind);
    (*created)->charge = receipt;
    return 0;
}

job *job_new_inner(const job *model, job_kind kind, json_object *request, size_t first, size_t count)
{
    job *self = make(model->client, kind);
    self->is_inner = true;
    self->request = request;
    self->pixels = load_pixels(request);
    self->wish = g_strdup(model->wish);
    self->strict = model->strict;
    self->cpu_mishaps = model->cpu_mishaps;
    self->first_node = first;
    self->node_count = count;
    self->nodes = g_new0(job_node, count);
    for (size_t i = 0; i < count; i++)
        self->nodes[i].module = model->nodes[first + i].module;
    for (guint i = 0; i < model->buffers->len; i++)
        g_ptr_array_add(self->buffers, buffer_ref(model->buffers->pdata[i]));
    return self;
}

void job_await(job *self, size_t slot, job *inner, void (*resume)(job *self))
{
    job_move(self, NULL);
    self->resume = resume;
    self->inner[slot].open = inner;
    g_clear_pointer(&self->inner[slot].report, json_object_put);
    inner->outer = self;
}

bool job_has_open_inner(const job *self)
{
    return self->inner[0].open || self->inner[1].open;
}

void job_free(job *self)
{
    job_move(self, NULL);
    if (self->heir)
        job_wake(self->heir);
    g_hash_table_remove(job_broker(self)->jobs, &self->id);
    for (size_t i = 0; i < self->node_count; i++)
        g_free(self->nodes[i].detail);
    for (size_t i = 0; i < JOB_MOST_INNER; i++)
        json_object_put(self->inner[i].report);
    g_clear_pointer(&self->reuse, reuse_free);
    g_clear_pointer(&self->frozen, g_ptr_array_unref);
    g_free(self->split);
    g_free(self->load);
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

void job_take_id(job *self, uint64_t id)
{
    g_hash_table_remove(job_broker(self)->jobs, &self->id);
    self->id = id;
    g_hash_table_insert(job_broker(self)->jobs, &self->id, self);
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
    json_set_integer(entry, "reason", fault);
    json_set_string(entry, "message", message);
}

json_object *job_find_fault(const job *self, const device *where, const char *module)
{
    if (!self->faults)
        return NULL;
    json_object *own = ledger_find(self->faults, module, where->id, LEDGER_NO_USER);
    return own ? own : ledger_find(self->faults, NULL, where->id, LEDGER_NO_USER);
}

bool job_ran_where(job *self, const json_object *nodes,
                   bool (*test)(job *self, const device *where, json_object *module))
{
    for (size_t i = 0; i < json_length(nodes); i++) {
        json_object *node = json_object_array_get_idx(nodes, i), *others = json_member(node, "also", json_type_array);
        for (size_t turn = 0; turn <= json_length(others); turn++) {
            json_object *id =
                turn ? json_object_array_get_idx(others, turn - 1) : json_object_object_get(node, "device");
            const device *where = device_find(job_broker(self), json_object_get_string(id));
            if (!device_is_cpu(where) && test(self, where, self->nodes[i].module))
                return true;
        }
    }
    return false;
}

static void pass_on_progress(const job *self, job *outer)
{
    job_set_progress(outer, ((double)self->first_node + self->progress * (double)self->node_count) /
                                (double)outer->node_count);
}

void job_set_progress(job *self, double fraction)
{
    self->progress = fraction;
    if (!self->is_inner)
        job_broker(self)->events->job_progressed(self);
    for (const GList *link = self->fills ? self->fills->waiting.head : NULL; link; link = link->next)
        pass_on_progress(self, link->data);
    if (!self->outer || self->kind != JOB_RUN)
        return;
    const job *other = self->outer->inner[self->outer->inner[0].open == self].open;
    if (!other || other->progress >= fraction) /* the one that lags speaks for both */
        pass_on_progress(self, self->outer);
}

/* Every death of cpu's worker holds up other users, so the count does not start afresh when a job runs another way. */
static void pass_on_mishaps(const job *self, job *outer)
{
    outer->cpu_mishaps = MAX(outer->cpu_mishaps, self->cpu_mishaps);
}

static void report_inwards(const job *self, json_object *report)
{
    if (self->fills) {
        for (const GList *link = self->fills->waiting.head; link; link = link->next)
            pass_on_mishaps(self, link->data);
        head_take_report(self->fills, report);
    }
    if (!self->outer)
        return;
    pass_on_mishaps(self, self->outer);
    size_t slot = self->outer->inner[1].open == self;
    self->outer->inner[slot].open = NULL;
    self->outer->inner[slot].report = json_object_get(report);
    if (!job_has_open_inner(self->outer))
        job_wake(self->outer);
}

void job_finish(job *self, json_object *report)
{
    if (self->is_inner) {
        report_inwards(self, report);
        job_free(self);
        return;
    }
    if (self->output) /* a head may have been made of it meanwhile */
        track_forget_readers(self->client->user, self->output);
    job_broker(self)->events->job_finished(self, report);
    if (!self->call)
        record_job(self, report);
    job_free(self);
}

static double milliseconds(json_object *untrusted)
{
    double ms = json_object_get_double(untrusted);
    return ms > 0 && ms < G_MAXINT32 ? ms : 0;
}

static void count_run(job *self, const json_object *done)
{
    self->device->jobs++;
    int64_t memory = json_integer(done, "memory", 0);
    self->device->memory_in_use = (uint64_t)MAX(memory, 0);
    device_changed(self->device);

    size_t fallbacks = 0;
    for (size_t i = 0; i < self->node_count; i++) {
        fallbacks += self->nodes[i].reason != REASON_NONE && self->nodes[i].reason != REASON_SLOWER;
        if (self->nodes[i].on_device)
            device_ran_well(self->device, self->nodes[i].module);
    }
    if (fallbacks > 0 && self->first_choice) {
        self->first_choice->fallbacks += fallbacks;
        device_changed(self->first_choice);
    }
}

static double ms_since_submission(const job *self)
{
    return (double)(g_get_monotonic_time() - self->submitted) / 1000;
}

static void add_device_counts(json_object *report, double check_ms, int64_t tiles)
{
    if (tiles == 0)
        return;
    json_set_number(report, "check_ms", check_ms);
    json_set_integer(report, "tiles", tiles);
}

void job_finish_run(job *self, const json_object *done, double worker_ms)
{
    double node_ms[LIMIT_NODES];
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
        node_ms[i] = milliseconds(times ? json_object_array_get_idx(times, i) : NULL);
        json_set_number(entry, "ms", node_ms[i]);
    }
    json_set_number(report, "ms", ms_since_submission(self));
    int64_t tiles = json_integer(done, "tiles", 0);
    add_device_counts(report, milliseconds(json_object_object_get(done, "check_ms")), CLAMP(tiles, 0, G_MAXINT32));
    count_run(self, done);
    timing_note_run(self, worker_ms, node_ms);
    job_finish(self, report);
}

void job_finish_from(job *self, json_object *nodes, json_object *const reports[JOB_MOST_INNER], json_object *parts)
{
    AUTO_JSON *report = json_object_new_object();
    json_set(report, "nodes", nodes);
    json_set_number(report, "ms", ms_since_submission(self));
    add_device_counts(report, json_number(reports[0], "check_ms", 0) + json_number(reports[1], "check_ms", 0),
                      json_integer(reports[0], "tiles", 0) + json_integer(reports[1], "tiles", 0));
    if (parts)
        json_set(report, "parts", parts);
    job_finish(self, report);
}

void job_finish_if_results_complete(job *self)
{
    if (json_length(self->results) < self->results_due) {
        job_set_progress(self, (double)json_length(self->results) / (double)self->results_due);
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
