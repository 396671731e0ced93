#include "broker/repeat.h"

#include <inttypes.h>

#include "base/report.h"
#include "broker/request.h"

typedef struct {
    uint64_t id;
    json_object *description;
    json_object *first_report; /* a copy, with the latest times */
    charge charge;
} kept_job;

static void kept_job_free(void *data)
{
    kept_job *self = data;
    json_object_put(self->description);
    json_object_put(self->first_report);
    quota_refund(&self->charge);
    g_free(self);
}

GHashTable *repeat_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, kept_job_free);
}

void repeat_keep(job *first)
{
    kept_job draft = {.id = first->id, .description = first->request};
    first->is_kept = quota_charge(&first->client->user->quota, QUOTA_KEPT_JOBS, 1, &draft.charge, &(failure){0}) == 0;
    if (!first->is_kept)
        return;
    kept_job *self = g_memdup2(&draft, sizeof draft);
    g_hash_table_insert(first->client->kept_jobs, &self->id, self);
    /* From here on it does not change, so it is printed for the worker only once. */
    char *text = strdup(json_object_to_json_string_ext(json_object_get(self->description), JSON_C_TO_STRING_PLAIN));
    if (text)
        json_object_set_serializer(self->description, json_object_userdata_to_json_string, text,
                                   json_object_free_userdata);
}

void repeat_note_report(const job *first, json_object *report)
{
    kept_job *kept = g_hash_table_lookup(first->client->kept_jobs, &first->id);
    if (!kept || json_string(report, "error", NULL)) {
        repeat_forget(first->client, first->id);
        return;
    }
    json_object_deep_copy(report, &kept->first_report, NULL);
    json_set_flag(report, "kept", true);
}

bool repeat_is_as_before(const job *ended, json_object *report, const double *times, size_t count)
{
    const kept_job *kept = g_hash_table_lookup(ended->client->kept_jobs, &ended->id);
    return kept && report_set_times(kept->first_report, times, count) && json_object_equal(kept->first_report, report);
}

void repeat_forget(client *owner, uint64_t id)
{
    g_hash_table_remove(owner->kept_jobs, &id);
}

int repeat_make_job(client *owner, uint64_t id, job **created, failure *why)
{
    const kept_job *kept = g_hash_table_lookup(owner->kept_jobs, &id);
    if (!kept)
        return fail(why, ERROR_UNKNOWN_JOB, "this connection has no kept job %" PRIu64 "; submit one with `keep`", id);
    if (job_find(owner->user->broker, id))
        return fail(why, ERROR_INVALID_JOB, "job %" PRIu64 " is still open; repeat it once it has ended", id);
    int r = request_make_job(owner, JOB_RUN, kept->description, created, why);
    if (r >= 0)
        job_take_id(*created, id);
    return r;
}
