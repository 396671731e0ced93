#include "broker/record.h"

#include "broker/device.h"

enum {
    RECENT_JOBS = 32,
};

typedef struct {
    uint64_t id;
    job_kind kind;
    client *client;
    int64_t submitted;
    json_object *request, *report; /* either may be NULL */
} record;

static record record_of(const job *subject, json_object *report)
{
    return (record){subject->id, subject->kind, subject->client, subject->submitted, subject->request, report};
}

static json_object *summarise(const record *self, const char *state)
{
    json_object *summary = json_object_new_object();
    json_set_integer(summary, "id", (int64_t)self->id);
    json_set_string(summary, "kind", job_kind_name(self->kind));
    json_set_string(summary, "state", state);
    json_set_integer(summary, "pid", self->client->pid);
    json_set_string(summary, "program", self->client->program);
    json_set_integer(summary, "time", (g_get_real_time() - g_get_monotonic_time() + self->submitted) / G_USEC_PER_SEC);
    json_object *modules = json_add_array(summary, "modules");
    json_object *nodes = json_member(self->request, "nodes", json_type_array);
    for (size_t i = 0; i < json_length(nodes); i++)
        json_object_array_add(modules,
                              json_object_get(json_object_object_get(json_object_array_get_idx(nodes, i), "module")));
    json_object *output = json_member(self->request, "output", json_type_object);
    if (output) {
        json_set_integer(summary, "width", json_integer(output, "width", 0));
        json_set_integer(summary, "height", json_integer(output, "height", 0));
    }
    return summary;
}

static json_object *summarise_ended(const record *self)
{
    json_object *summary = summarise(self, json_string(self->report, "error", NULL) ? "failed" : "done");
    json_object_object_foreach (self->report, key, value)
        if (!g_str_equal(key, "statistics") && !g_str_equal(key, "results"))
            json_set(summary, key, json_object_get(value));
    return summary;
}

static json_object *summarise_open(const job *open)
{
    bool waiting = open->place == &job_broker(open)->waiting, running = open->started || job_has_open_inner(open);
    record facts = record_of(open, NULL);
    json_object *summary = summarise(&facts, running ? "running" : waiting ? "waiting" : "queued");
    json_set_number(summary, "progress", open->progress);
    json_set_string(summary, "device", open->device ? open->device->id : NULL);
    return summary;
}

static void keep(user *owner, const record *newest)
{
    client_ref(newest->client);
    json_object_get(newest->request);
    json_object_get(newest->report);
    g_queue_push_tail(&owner->recent, g_memdup2(newest, sizeof *newest));
    if (owner->recent.length <= RECENT_JOBS)
        return;
    g_autofree record *oldest = g_queue_pop_head(&owner->recent);
    client_unref(oldest->client);
    json_object_put(oldest->request);
    json_object_put(oldest->report);
}

void record_job(const job *ended, json_object *report)
{
    user *owner = ended->client->user;
    record newest = record_of(ended, report);
    keep(owner, &newest);
    if (ended->kind != JOB_RUN)
        return;
    user_note_runs(owner, json_member(report, "nodes", json_type_array));

    AUTO_JSON *summary = NULL;
    for (const GList *link = owner->clients.head; link; link = link->next) {
        if (!((const client *)link->data)->monitors)
            continue;
        summary = summary ? summary : summarise_ended(&newest);
        owner->broker->events->job_seen(link->data, summary);
    }
}

json_object *record_list(const user *asking)
{
    json_object *summaries = json_object_new_array();
    for (const GList *link = asking->recent.head; link; link = link->next)
        json_object_array_add(summaries, summarise_ended(link->data));
    g_autoptr(GArray) ids = job_list_ids(asking->broker);
    for (guint i = 0; i < ids->len; i++) {
        const job *open = job_find(asking->broker, g_array_index(ids, uint64_t, i));
        if (open->client->user == asking && !open->is_inner)
            json_object_array_add(summaries, summarise_open(open));
    }
    return summaries;
}
