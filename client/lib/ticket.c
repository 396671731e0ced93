#include "lib/ticket.h"

#include "lib/call.h"
#include "lib/connection.h"
#include "lib/job.h"
#include "lib/loop.h"

enum {
    MOST_ANSWERS = 64, /* the system bus lets a connection wait for 128 answers */
};

void ticket_clear_report(ticket *self)
{
    json_object_put(self->report);
    self->report = NULL;
}

int ticket_start(gpc_client *client, ticket *self, int (*send)(gpc_client *client, void *data), void *data)
{
    ticket_clear_report(self);
    self->done = NULL;
    self->cancelled = self->ended = false;
    self->state = TICKET_SENT;
    int result = connection_use(client, send, data);
    if (result < 0)
        self->state = TICKET_IDLE;
    return result;
}

void ticket_open(gpc_client *client, ticket *self, uint64_t id)
{
    self->id = id;
    self->has_id = id != 0;
    self->state = TICKET_OPEN;
    TAILQ_INSERT_TAIL(&client->open, self, open_entry);
    if (self->cancelled)
        ticket_cancel(client, self);
}

void ticket_cancel(gpc_client *client, ticket *self)
{
    self->cancelled = true;
    if (self->state == TICKET_OPEN && self->has_id)
        call_and_forget(client, "Cancel", self->id);
}

static void make_due(gpc_client *client, ticket *self)
{
    if (self->due || !self->done)
        return;
    self->due = true;
    TAILQ_INSERT_TAIL(&client->due, self, due_entry);
    loop_announce(client);
}

static void clear_due(gpc_client *client, ticket *self)
{
    if (self->due)
        TAILQ_REMOVE(&client->due, self, due_entry);
    self->due = false;
}

void ticket_call_back(gpc_client *client, ticket *self, gpc_done_callback done, void *userdata)
{
    self->done = done;
    self->done_userdata = userdata;
    if (self->ended)
        make_due(client, self);
}

static void drop_answer(gpc_client *client, ticket *self)
{
    client->answers -= self->answer != NULL;
    self->answer = sd_bus_slot_unref(self->answer);
}

static void unlist(gpc_client *client, ticket *self)
{
    TAILQ_REMOVE(&client->open, self, open_entry);
    drop_answer(client, self);
}

static void end(gpc_client *client, ticket *self)
{
    unlist(client, self);
    self->state = TICKET_ENDED;
    self->ended = self->has_id = true;
    make_due(client, self);
}

static void end_unanswered(gpc_client *client, ticket *self)
{
    fail(&self->why, ERROR_DISCONNECTED, "the gpucompute service went away before the job ended; run it again");
    end(client, self);
}

void ticket_abandon(gpc_client *client, ticket *self)
{
    self->done = NULL;
    clear_due(client, self);
    if (!client_is_inherited(client))
        loop_wait(client, &self->ended);
    else if (self->state == TICKET_OPEN)
        end_unanswered(client, self);
}

static int collect(gpc_client *client, ticket *self)
{
    self->state = TICKET_IDLE;
    return self->report ? 0 : client_adopt(client, &self->why);
}

int ticket_wait(gpc_client *client, ticket *self)
{
    ticket_abandon(client, self);
    return collect(client, self);
}

void ticket_forget(gpc_client *client, ticket *self)
{
    if (self->state == TICKET_OPEN)
        unlist(client, self);
    clear_due(client, self);
    self->state = TICKET_IDLE;
}

void ticket_hand_over(gpc_client *client, ticket *self, ticket *heir)
{
    self->done = NULL;
    clear_due(client, self);
    if (self->state == TICKET_OPEN && !client_is_inherited(client))
        loop_wait(client, &self->has_id);
    if (self->state == TICKET_OPEN)
        ticket_open(client, heir, self->id);
    if (self->answer) {
        heir->job = self->job;
        heir->answer = self->answer;
        self->answer = NULL;
        sd_bus_slot_set_userdata(heir->answer, heir);
    }
    ticket_forget(client, self);
}

static ticket *find(gpc_client *client, sd_bus_message *signal)
{
    uint64_t id;
    if (sd_bus_message_read(signal, "t", &id) <= 0)
        return NULL;
    ticket *candidate = TAILQ_FIRST(&client->open);
    while (candidate && candidate->id != id)
        candidate = TAILQ_NEXT(candidate, open_entry);
    return candidate;
}

static void finish(gpc_client *client, ticket *self, sd_bus_message *signal)
{
    AUTO_JSON *report = call_read_value(signal);
    const char *error = json_string(report, "error", NULL);
    if (error)
        call_failure(error, json_string(report, "message", error), &self->why);
    else if (!report)
        fail(&self->why, ERROR_FAILED, "cannot read the job's report");
    else
        self->report = json_object_get(report);
    end(client, self);
}

static int on_answer(sd_bus_message *reply, void *data, sd_bus_error *unused)
{
    (void)unused;
    ticket *self = data;
    gpc_client *client = self->job->client;
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    if (!error && !self->has_id && sd_bus_message_read(reply, "t", &self->id) > 0) {
        self->has_id = true;
        drop_answer(client, self);
        if (self->cancelled)
            ticket_cancel(client, self);
        return 1;
    }
    if (error)
        call_failure(error->name, error->message ? error->message : error->name, &self->why);
    else if (!(self->report = submitted_read_report(&self->job->last, reply)))
        fail(&self->why, ERROR_FAILED, "cannot read the job's report");
    end(client, self);
    return 1;
}

bool ticket_send_ahead(gpc_client *client, ticket *self, const call *request, uint64_t id)
{
    if (client->answers == MOST_ANSWERS || call_later(client, request, &self->answer, on_answer, self) < 0)
        return false;
    client->answers++;
    ticket_open(client, self, id);
    return true;
}

void ticket_on_signal(gpc_client *client, sd_bus_message *signal)
{
    bool finished = sd_bus_message_is_signal(signal, COMPUTE, "JobFinished");
    bool progressed = sd_bus_message_is_signal(signal, COMPUTE, "JobProgress");
    ticket *self = finished || progressed ? find(client, signal) : NULL;
    if (self && finished)
        finish(client, self, signal);
    else if (self && self->progress && sd_bus_message_read(signal, "d", &self->fraction) > 0)
        make_due(client, self);
}

void ticket_cancel_all(gpc_client *client)
{
    for (ticket *each = TAILQ_FIRST(&client->open); each; each = TAILQ_NEXT(each, open_entry))
        ticket_cancel(client, each);
    while (!TAILQ_EMPTY(&client->open))
        ticket_abandon(client, TAILQ_FIRST(&client->open));
}

void ticket_fail_all(gpc_client *client)
{
    while (!TAILQ_EMPTY(&client->open))
        end_unanswered(client, TAILQ_FIRST(&client->open));
}

void ticket_deliver(gpc_client *client)
{
    /* Only as many as are due now: callbacks that submit quick jobs must not starve the app's loop. */
    size_t count = 0;
    for (const ticket *each = TAILQ_FIRST(&client->due); each; each = TAILQ_NEXT(each, due_entry))
        count++;
    for (; count > 0 && !TAILQ_EMPTY(&client->due); count--) {
        ticket *first = TAILQ_FIRST(&client->due);
        clear_due(client, first);
        int result = first->ended ? collect(client, first) : 0;
        const ticket copy = *first; /* the callback may free the job */
        client_unlock(&client);
        if (copy.ended)
            copy.done(copy.job, result, copy.done_userdata);
        else if (copy.progress)
            copy.progress(copy.job, copy.fraction, copy.progress_userdata);
        client_lock(client);
    }
}
