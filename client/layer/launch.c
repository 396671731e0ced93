/* Launches: noting them, and refusing them in the way that makes darktable take its CPU path. */
#include "layer/darktable.h"
#include "layer/link.h"
#include "layer/sentry.h"
#include "layer/stand_in.h"

/* darktable takes -4 and -5 for a lack of memory. */
#define REFUSED CL_INVALID_OPERATION

static const char blending_is_disabled[] = "blendop is disabled, and its blending may need that";

/* darktable runs a pipe on one thread, and ends each module with a clFinish whose failure makes it do the module again
 * on the CPU. That is the only error that it heeds everywhere: some modules ignore a failed launch, and some code
 * ignores a clFinish of its own. So after a refusal every clFinish of the thread fails, until another module has
 * begun. A launch that is no module's may be the conversion of the next one's input, so that must see a failure
 * first. The refused module itself stays refused even if its rule has ended, since its next launch may be a later
 * tile of the same picture. */
static _Thread_local struct {
    bool is_spoilt, has_failed_finish;
    const char *culprit; /* NULL if the launch was no module's */
    note_kind cause;
    const char *text;
    const char *latest; /* the module that launched last */
} turn;

static bool is_plugin(const caller *who)
{
    return who->host->refusal == REFUSE_LAUNCH && who->module && who->module != darktable_blending;
}

/* Returns false, as the answer to the launch. */
static bool refuse(const caller *who, note_kind cause, const char *text)
{
    if (who->module)
        link_note_run(cause, who, 0, text);
    if (who->module == darktable_blending && turn.latest) /* it goes to the CPU with its blending */
        link_note_run(cause, &(caller){who->host, turn.latest, who->device}, 0,
                      cause == NOTE_REFUSED ? blending_is_disabled : text);
    turn.is_spoilt = true;
    turn.has_failed_finish = false;
    turn.culprit = who->module;
    turn.cause = cause;
    turn.text = text;
    return false;
}

/* A module that cannot be done again must not begin if its blending may be refused. Whether it is blended does not
 * show until it has run. */
static bool admit_for_good(const caller *who)
{
    const char *unbuilt = stand_in_among(darktable_blending_files, who->device), *objection;
    if (unbuilt)
        return refuse(who, NOTE_UNBUILT, unbuilt);
    if (caller_is_to_be_refused(&(caller){who->host, darktable_blending, who->device}, &objection))
        return refuse(who, NOTE_REFUSED, blending_is_disabled);
    return true;
}

/* False if the launch is to be refused. */
static bool admit(const caller *who, const char *kernel, const char **objection)
{
    bool is_disabled = caller_is_to_be_refused(who, objection);
    if (who->host->refusal != REFUSE_LAUNCH) {
        *objection = is_disabled ? "this use of it began before the rule" : *objection;
        return true;
    }
    if (is_plugin(who) && who->module != turn.culprit && (turn.culprit || turn.has_failed_finish))
        turn.is_spoilt = false;

    bool comes_too_late = who->module == darktable_blending && darktable_runs_only_once(turn.latest);
    if (is_disabled && !comes_too_late)
        return refuse(who, NOTE_REFUSED, NULL);
    const char *unbuilt = kernel ? stand_in_file(kernel) : NULL;
    if (unbuilt)
        return refuse(who, NOTE_UNBUILT, unbuilt);
    if (darktable_runs_only_once(who->module) && !admit_for_good(who))
        return false;
    if (turn.is_spoilt && is_plugin(who))
        return refuse(who, turn.cause,
                      turn.cause == NOTE_REFUSED ? "its rule has ended, but holds until another module is computed"
                                                 : turn.text);
    return true;
}

static void note_launch(const caller *who, cl_int status, const char *objection)
{
    if (is_plugin(who))
        turn.latest = who->module;
    if (who->module)
        link_note_run(NOTE_RAN, who, status, objection);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *group, cl_uint waits, const cl_event *awaited, cl_event *event)
{
    const char *name = kernel_name(kernel), *objection;
    caller who = caller_find(queue_device(queue), name);
    if (who.host->before_launch)
        who.host->before_launch();
    if (!admit(&who, name, &objection))
        return REFUSED;
    sentry_note_launch(&who);
    cl_int status =
        GUARDED(false, clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, group, waits, awaited, event);
    note_launch(&who, status, objection);
    return status;
}

/* Some of darktable's modules do nothing else. */
static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, cl_uint waits, const cl_event *awaited,
                         cl_event *event)
{
    caller who = caller_find(queue_device(queue), NULL);
    const char *objection = NULL;
    bool counts = is_plugin(&who);
    if (counts && !admit(&who, NULL, &objection))
        return REFUSED;
    sentry_note_launch(&who);
    cl_int status =
        GUARDED(false, clEnqueueCopyImage, queue, from, to, from_origin, to_origin, region, waits, awaited, event);
    if (counts)
        note_launch(&who, status, objection);
    return status;
}

static cl_int finish(cl_command_queue queue)
{
    cl_int status = GUARDED(true, clFinish, queue);
    if (!turn.is_spoilt || caller_find(NULL, NULL).host->refusal != REFUSE_LAUNCH)
        return status;
    turn.has_failed_finish = true;
    return status == CL_SUCCESS ? REFUSED : status;
}

void intercept_launches(void)
{
    layer.clEnqueueNDRangeKernel = launch;
    layer.clEnqueueCopyImage = copy_image;
    layer.clFinish = finish;
}
