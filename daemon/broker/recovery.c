#include "broker/recovery.h"

#include "broker/device.h"
#include "broker/dispatch.h"
#include "broker/journal.h"
#include "broker/ruling.h"
#include "broker/tester.h"
#include "broker/timing.h"

enum {
    MOST_MISHAPS = 2,
};

/* The worker's word counts only for a module that the job had on the device. */
static json_object *culprit_of(const job *failed, const char *name)
{
    for (size_t i = 0; i < failed->node_count; i++)
        if (failed->nodes[i].on_device && g_str_equal(json_string(failed->nodes[i].module, "name", ""), name))
            return failed->nodes[i].module;
    return NULL;
}

static void blame(job *failed, const json_object *module, const finding *found)
{
    const char *name = json_string(module, "name", NULL);
    job_add_fault(failed, failed->device, name, found->fault, found->message);
    g_autofree char *for_everyone = g_strdup_printf("%s in a job", reason_name(found->fault));
    device_note_error(failed->device, name, for_everyone); /* the message may tell of the picture */
    journal_fields fields = {name, failed->device->id, reason_name(found->fault), failed->client->user->uid_text};
    journal(EVENT_JOB_FAULT, fields, "%s failed on %s and is redone elsewhere (%s): %s", name ? name : "a job",
            failed->device->id, fields.reason, found->message);
}

static void suspect(job *failed, json_object *module, const finding *found)
{
    for (size_t i = 0; i < failed->node_count; i++)
        if (failed->nodes[i].on_device && (!module || failed->nodes[i].module == module)) {
            ruling_record(failed->device, failed->nodes[i].module, failed->client->user, found);
            if (module)
                return;
        }
}

/* Only cpu's word counts that a job is at fault. If it finds none, the worker that said so was not sound. */
static void leave_to_cpu(job *failed, const char *message)
{
    const GPtrArray *devices = job_broker(failed)->devices;
    for (guint i = 0; i < devices->len; i++)
        job_add_fault(failed, devices->pdata[i], NULL, REASON_CRASHED, message);
    dispatch_job(failed);
}

void recovery_after_failure(job *failed, worker *from, const json_object *message, double ms)
{
    failure why;
    error_kind kind = error_kind_from_name(json_string(message, "error", NULL));
    fail(&why, kind, "%s", json_string(message, "message", "the worker gave no cause"));
    reason fault = reason_of_fault(json_string(message, "reason", NULL), REASON_NONE);
    if (kind == ERROR_CANCELLED && failed->cancelled) {
        dispatch_job(failed);
        return;
    }
    if (!fault && reason_of_error(kind) == REASON_UNTESTED && !device_is_cpu(failed->device)) {
        job_add_fault(failed, failed->device, NULL, REASON_UNTESTED, why.message);
        dispatch_job(failed);
        return;
    }
    bool may_be_the_drivers = kind == ERROR_FAILED || kind == ERROR_OUT_OF_MEMORY || kind == ERROR_CANCELLED;
    bool blames_job = !fault && !may_be_the_drivers;
    if (device_is_cpu(failed->device) || (blames_job && failed->strict)) {
        job_fail(failed, kind, "%s", why.message);
        return;
    }
    if (blames_job) {
        timing_note_setback(failed, ms);
        leave_to_cpu(failed, why.message);
        return;
    }

    const char *name = json_string(message, "module", "");
    if (fault == REASON_CRASHED || fault == REASON_HUNG || fault == REASON_DEVICE_LOST) {
        /* The context may be spoilt, and commands of the job may still be running. */
        from->phase = PHASE_DEVICE;
        from->task = (int64_t)failed->id;
        g_strlcpy(from->module, name, sizeof from->module);
        worker_kill(from, fault, "%s", why.message);
        return;
    }

    AUTO_JSON *mismatch = worker_copy_plain(json_member(message, "mismatch", json_type_object));
    if (!fault)
        fault = reason_of_error(kind);
    finding found = {.fault = fault, .message = why.message, .mismatch = mismatch};
    json_object *module = culprit_of(failed, name);
    blame(failed, module, &found);
    if (fault == REASON_OUT_OF_MEMORY)
        timing_note_setback(failed, ms);
    if (fault == REASON_WRONG_PIXELS || (fault == REASON_BUILD_FAILED && module))
        suspect(failed, module, &found);
    job_move(failed, NULL);
    failed->started = false;
    dispatch_again(from->broker);
}

static bool has_been_caught(job *done, const device *where, json_object *module)
{
    verdict_subject subject = device_subject(where, module);
    json_object *verdict = verdict_find(&subject);
    if (verdict_fault(verdict) != REASON_WRONG_PIXELS)
        verdict = verdict_find_suspicion(&subject, done->client->user->uid);
    if (verdict_fault(verdict) != REASON_WRONG_PIXELS)
        return false;
    job_add_fault(done, where, json_string(module, "name", NULL), REASON_WRONG_PIXELS,
                  json_string(verdict, "message", NULL));
    return true;
}

bool recovery_distrusts_result(job *done)
{
    for (size_t i = 0; i < done->node_count; i++)
        if (done->nodes[i].on_device && has_been_caught(done, done->device, done->nodes[i].module))
            return true;
    return false;
}

bool recovery_distrusts_nodes(job *outer, const json_object *nodes)
{
    return job_ran_where(outer, nodes, has_been_caught);
}

static const char *third_party_module(const job *failed)
{
    for (size_t i = 0; i < failed->node_count; i++)
        if (!json_flag(failed->nodes[i].module, "built_in"))
            return json_string(failed->nodes[i].module, "name", NULL);
    return NULL;
}

static void after_cpu_death(const worker *ended, GQueue *orphans)
{
    journal(EVENT_SERVICE_FAULT, (journal_fields){.device = "cpu"}, "cpu: %s", ended->end.message);
    device_note_error(ended->data, NULL, ended->end.message);
    ended->broker->failed |= !ended->broker->ready;
    for (GList *link = orphans->head, *next; link; link = next) {
        next = link->next;
        job *orphan = link->data;
        if (++orphan->cpu_mishaps <= MOST_MISHAPS)
            continue;
        const char *suspect = third_party_module(orphan);
        job_fail(orphan, ERROR_FAILED, "on cpu, %s, each time this job was tried; if memory is not short, %s%s",
                 ended->end.message,
                 suspect ? "tell the author of the module " : "this is a bug: `gpuctl report` helps to report it",
                 suspect ? suspect : "");
    }
}

static void blame_for_death(job *orphan, json_object *module, const finding *found)
{
    bool context_died = found->fault == REASON_DEVICE_LOST;
    blame(orphan, context_died ? NULL : module, found);
    if (!context_died)
        tester_accuse(orphan->device, module, orphan->client->user, found);
    else if (device_loses_context_again(orphan->device, module))
        tester_accuse(orphan->device, module, orphan->client->user,
                      &(finding){.fault = REASON_CRASHED, .message = found->message});
}

static void after_device_death(const worker *ended, GQueue *orphans)
{
    device *host = ended->data;
    finding found = {.fault = ended->end_reason, .message = ended->end.message};
    if (ended->phase == PHASE_OPENING) {
        ruling_on_unusable_device(host, &found);
        return;
    }

    bool in_driver = ended->phase == PHASE_BUILD || ended->phase == PHASE_DEVICE, blamed = false;
    for (GList *link = orphans->head; link; link = link->next) {
        job *orphan = link->data;
        if (in_driver && (int64_t)orphan->id == ended->task) {
            blame_for_death(orphan, culprit_of(orphan, ended->module), &found);
            blamed = true;
        }
    }
    for (GList *link = orphans->head; link && !blamed; link = link->next) {
        job *orphan = link->data;
        if (++orphan->device_mishaps >= MOST_MISHAPS || found.fault == REASON_HUNG)
            blame(orphan, NULL, &found);
    }
    if (!blamed)
        device_note_error(host, NULL, found.message);
}

void recovery_after_death(const worker *ended, GQueue *orphans)
{
    device *host = ended->data;
    host->crashes += !ruling_is_passing_trouble(ended->end_reason);
    if (device_is_cpu(host))
        after_cpu_death(ended, orphans);
    else
        after_device_death(ended, orphans);
}
