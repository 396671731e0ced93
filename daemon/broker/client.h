/* A client: one connection, with its buffers. Its jobs and unanswered calls keep it after it has left. */
#pragma once

#include "broker/user.h"

struct client {
    user *user;
    void *peer; /* the bus layer's; NULL once the client has left */
    pid_t pid;
    char *program;
    GHashTable *buffers;   /* by id */
    GHashTable *kept_jobs; /* repeat.c */
    bool monitors;
    uint64_t last_turn;
    int64_t next_look_at_modules; /* roster.c */
    charge charge;
};

int client_new(user *owner, void *peer, pid_t pid, client **created, failure *why);
client *client_ref(client *self);
void client_unref(client *self);

/* Cancels its jobs, releases its buffers and drops the reference that client_new() gave. */
void client_leave(client *self);
