/* Sending a job to the broker: to run it, to analyse its input, or to measure it. */
#include <errno.h>
#include <string.h>

#include "lib/call.h"
#include "lib/connection.h"
#include "lib/image.h"
#include "lib/info.h"
#include "lib/job.h"
#include "lib/loop.h"

typedef struct {
    gpc_job *job;
    const char *member;
    const gpc_image *input, *output;
    const ticket *stale; /* the run that this one replaces */
    bool is_pipelined;   /* the job has run well before, and others are open: waiting for its id would starve them */
} submission;

static call call_with_job(const char *member, const gpc_job *job)
{
    return (call){COMPUTE, member, .arguments = {{"a{sv}", .value = job->description}}};
}

static int send_submission(gpc_client *client, void *data)
{
    const submission *self = data;
    json_object *description = self->job->description;
    json_object_object_del(description, "output");
    int result = job_describe_inputs(self->job);
    if (result == 0)
        result = image_describe(client, self->input, description, "input");
    if (result == 0 && strcmp(self->member, "Submit") == 0)
        result = image_describe(client, self->output, description, "output");
    if (result < 0)
        return result;
    bool replaces = self->stale && self->stale->state == TICKET_OPEN;
    submitted *last = &self->job->last;
    bool is_same = self->output && !replaces && submitted_is_same(client, last, description);
    call repeat = call_with_id("Repeat", last->kept_id);
    if (is_same && last->report && ticket_send_ahead(client, &self->job->run, &repeat, last->kept_id))
        return 0;

    bool keeps = is_same && !last->kept_id;
    if (keeps)
        json_set_flag(description, "keep", true);
    if (replaces)
        json_set_integer(description, "replaces", (int64_t)self->stale->id);
    call request = call_with_job(self->member, self->job);
    if (self->is_pipelined && !keeps && ticket_send_ahead(client, &self->job->run, &request, 0))
        return 0;
    request.ticket = &self->job->run;
    result = call_and_wait(client, &request);
    json_object_object_del(description, keeps ? "keep" : "replaces");
    if (keeps && result == 0)
        last->kept_id = self->job->run.id;
    return result;
}

static int start(submission *self)
{
    gpc_job *job = self->job;
    if (job->run.state != TICKET_IDLE)
        return client_fail(job->client, EBUSY, "the job is still running: wait for its end, or make another job");
    if (!job->last.report && job->run.id == job->last.kept_id && json_flag(job->run.report, "kept"))
        job->last.report = json_object_get(job->run.report);
    /* A repeat waits for no answer, so it would not notice that the service went away while all was quiet. */
    if (job->last.report && TAILQ_EMPTY(&job->client->open) && !client_is_inherited(job->client))
        loop_read(job->client);
    self->is_pipelined = self->output && !self->stale && job->run.report && !TAILQ_EMPTY(&job->client->open);
    return ticket_start(job->client, &job->run, send_submission, self);
}

int gpc_job_run(gpc_job *job, gpc_image *input, gpc_image *output)
{
    HOLD_LOCK(job->client);
    int result = start(&(submission){job, "Submit", input, .output = output});
    return result < 0 ? result : ticket_wait(job->client, &job->run);
}

int gpc_job_submit(gpc_job *job, gpc_image *input, gpc_image *output, gpc_done_callback done, void *userdata)
{
    HOLD_LOCK(job->client);
    int result = start(&(submission){job, "Submit", input, .output = output});
    if (result == 0)
        ticket_call_back(job->client, &job->run, done, userdata);
    return result;
}

int gpc_job_replace(gpc_job *job, gpc_image *input, gpc_image *output, gpc_done_callback done, void *userdata)
{
    HOLD_LOCK(job->client);
    ticket stale = {0};
    ticket_hand_over(job->client, &job->run, &stale);
    int result = start(&(submission){job, "Submit", input, output, .stale = &stale});
    if (result == 0) {
        ticket_call_back(job->client, &job->run, done, userdata);
        ticket_forget(job->client, &stale); /* the new run ends after it */
    } else if (stale.state == TICKET_OPEN) {
        ticket_cancel(job->client, &stale);
        ticket_abandon(job->client, &stale);
    }
    ticket_clear_report(&stale);
    return result;
}

int gpc_job_wait(gpc_job *job)
{
    HOLD_LOCK(job->client);
    if (job->run.state == TICKET_IDLE)
        return client_fail(job->client, EINVAL, "there is nothing to wait for: the job is not running");
    return ticket_wait(job->client, &job->run);
}

int gpc_job_cancel(gpc_job *job)
{
    HOLD_LOCK(job->client);
    ticket_cancel(job->client, &job->run);
    return 0;
}

int gpc_job_on_progress(gpc_job *job, gpc_progress_callback progress, void *userdata)
{
    HOLD_LOCK(job->client);
    job->run.progress = progress;
    job->run.progress_userdata = userdata;
    return 0;
}

const gpc_info *gpc_job_report(const gpc_job *job)
{
    HOLD_LOCK(job->client);
    return job->run.state == TICKET_IDLE ? info_from_json(job->run.report) : NULL;
}

int gpc_job_analyse(gpc_job *job, gpc_image *input, gpc_statistics **statistics)
{
    *statistics = NULL;
    HOLD_LOCK(job->client);
    int result = start(&(submission){job, "Analyse", .input = input});
    if (result == 0)
        result = ticket_wait(job->client, &job->run);
    if (result < 0)
        return result;
    *statistics = (gpc_statistics *)json_object_get(json_member(job->run.report, "statistics", json_type_array));
    ticket_clear_report(&job->run);
    return 0;
}

typedef struct {
    gpc_job *job;
    call request;
} measurement;

static int send_measurement(gpc_client *client, void *data)
{
    measurement *self = data;
    int result = job_describe_inputs(self->job);
    return result < 0 ? result : call_and_wait(client, &self->request);
}

static int measure(gpc_job *job, const gpc_canvas *input, const gpc_rectangle *part, json_object **geometry)
{
    if (image_check_canvas(job->client, input) < 0)
        return -EINVAL;
    if (input->channels < 1 || input->channels > 4)
        return client_fail(job->client, EINVAL, "a canvas has 1 to 4 channels, not %d", input->channels);
    json_set(job->description, "input", image_describe_input_shape(input));
    json_set(job->description, "output", part ? image_describe_output_shape(part) : NULL);

    HOLD_LOCK(job->client);
    measurement self = {job, call_with_job("Measure", job)};
    int result = connection_use(job->client, send_measurement, &self);
    *geometry = self.request.answer;
    return result;
}

int gpc_job_measure(gpc_job *job, const gpc_canvas *input, gpc_canvas *result)
{
    AUTO_JSON *geometry = NULL;
    int outcome = measure(job, input, NULL, &geometry);
    if (outcome == 0)
        *result = (gpc_canvas){
            .width = (int)json_integer(geometry, "canvas_width", 0),
            .height = (int)json_integer(geometry, "canvas_height", 0),
            .channels = (int)json_integer(geometry, "channels", 0),
            .scale = json_number(geometry, "scale", 1),
        };
    return outcome;
}

int gpc_job_needs(gpc_job *job, const gpc_canvas *input, const gpc_rectangle *output, int node, const char *name,
                  gpc_rectangle *needed)
{
    AUTO_JSON *geometry = NULL;
    int result = measure(job, input, output, &geometry);
    if (result < 0)
        return result;
    const char *wanted = name ? name : "input";
    const json_object *needs = json_member(geometry, "needs", json_type_array);
    for (size_t i = 0; i < json_length(needs); i++) {
        const json_object *need = json_object_array_get_idx(needs, i);
        if (json_integer(need, "node", -1) == node && strcmp(json_string(need, "name", ""), wanted) == 0) {
            *needed = (gpc_rectangle){(int)json_integer(need, "x", 0), (int)json_integer(need, "y", 0),
                                      (int)json_integer(need, "width", 0), (int)json_integer(need, "height", 0)};
            return 0;
        }
    }
    return client_fail(job->client, EINVAL, "the job reads no image named '%s' at node %d", wanted, node);
}
