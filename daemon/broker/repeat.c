#include "broker/repeat.h"

#include <inttypes.h>

#include "broker/request.h"

typedef struct {
    uint64_t id;
    json_object *description;
    charge charge;
} kept_job;

static void kept_job_free(void *data)
{
    kept_job *self = data;
    json_object_put(self->description);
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
