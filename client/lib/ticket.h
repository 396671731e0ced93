/* The client's side of something that the broker answers with an id and ends with JobFinished. All under the client's
 * lock. */
#pragma once

#include "lib/call.h"

typedef enum {
    TICKET_IDLE,
    TICKET_SENT,  /* the id has not come yet */
    TICKET_OPEN,  /* in client->open */
    TICKET_ENDED, /* and not yet collected */
} ticket_state;

typedef struct ticket {
    TAILQ_ENTRY(ticket) open_entry, due_entry;
    ticket_state state;
    uint64_t id;
    bool has_id;         /* or has ended without one */
    sd_bus_slot *answer; /* that nobody waits for: the id, or after Repeat the end */
    bool cancelled;
    bool ended;
    json_object *report; /* of a success; the owner's to free */
    failure why;         /* otherwise */

    /* For gpc_dispatch(). Without `done` the ticket is never due. */
    bool due;
    double fraction;
    gpc_job *job;
    gpc_done_callback done;
    gpc_progress_callback progress;
    void *done_userdata, *progress_userdata;
} ticket;

/* Connects, and calls `send`, which makes a call that names this ticket. */
int ticket_start(gpc_client *client, ticket *self, int (*send)(gpc_client *client, void *data), void *data);
void ticket_open(gpc_client *client, ticket *self, uint64_t id);
/* Opens it without waiting for anything: by a Repeat of `id`, or with 0 by a Submit, whose refusal is then its end.
 * False if the caller must submit it and wait. */
bool ticket_send_ahead(gpc_client *client, ticket *self, const call *request, uint64_t id);
void ticket_cancel(gpc_client *client, ticket *self);
/* Has gpc_dispatch() report the progress and the end of a ticket that has been started. */
void ticket_call_back(gpc_client *client, ticket *self, gpc_done_callback done, void *userdata);
/* Waits for the end, and calls back no more. */
void ticket_abandon(gpc_client *client, ticket *self);
/* The same, and returns the outcome. */
int ticket_wait(gpc_client *client, ticket *self);
void ticket_clear_report(ticket *self);
/* Makes `self` idle at once. If it was open, the zeroed `heir` awaits that end in its place. */
void ticket_hand_over(gpc_client *client, ticket *self, ticket *heir);
/* Makes it idle at once; its end will go unheard. */
void ticket_forget(gpc_client *client, ticket *self);

void ticket_on_signal(gpc_client *client, sd_bus_message *signal);
/* And waits until no worker writes to their images. */
void ticket_cancel_all(gpc_client *client);
void ticket_fail_all(gpc_client *client);
/* Calls the callbacks that are due, each without the lock. */
void ticket_deliver(gpc_client *client);
