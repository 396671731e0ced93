/* Method calls on the broker's root object. */
#pragma once

#include "lib/client.h"

enum {
    CALL_MAX_ARGUMENTS = 5,
};

typedef struct {
    const char *type;   /* D-Bus signature; NULL ends the list */
    const char *text;   /* for "s"; NULL is "" */
    int64_t number;     /* for "b", "t" and "h" */
    json_object *value; /* for containers */
} argument;

typedef struct {
    const char *interface, *member;
    argument arguments[CALL_MAX_ARGUMENTS];
    struct ticket *ticket; /* for a method that answers with a job's id: opened before the job's signals are read */
    json_object *answer;   /* the first value of the reply, the caller's to free */
    int fd;                /* instead, if that is a file descriptor */
} call;

/* Under the lock, on the present connection; an action for connection_use(). Other threads go on while it waits. */
int call_and_wait(gpc_client *client, void *request);
/* The same, but it keeps the lock, so nothing changes meanwhile. For methods that the broker answers at once. */
int call_briefly(gpc_client *client, call *request);
/* Under the lock: sends it and does not wait. It sets no message for gpc_error(). */
int call_later(gpc_client *client, const call *request, sd_bus_slot **slot, sd_bus_message_handler_t on_answer,
               void *data);
/* A method of Compute1 with one id. The second sends it and wants no answer; without a connection it does nothing. */
call call_with_id(const char *member, uint64_t id);
void call_and_forget(gpc_client *client, const char *member, uint64_t id);

/* Takes the lock, connects, calls, and hands over the answer unless `answer` is NULL. */
int call_for_info(gpc_client *client, call *request, gpc_info **answer);

/* The next value of a message, or NULL. */
json_object *call_read_value(sd_bus_message *message);

/* Fills `why` from a D-Bus error of the service or of the bus. */
int call_failure(const char *name, const char *message, failure *why);
