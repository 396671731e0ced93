/* What the parts of the library share. */
#pragma once

#include <gpucompute.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <systemd/sd-bus.h>

#include "base/error.h"
#include "base/json.h"

typedef enum {
    BUS_SYSTEM,
    BUS_SESSION,
    BUS_PRIVATE,
    BUS_AUTO,
    BUS_INVALID,
} bus_kind;

typedef struct {
    sd_bus *bus; /* NULL while there is no connection */
    bus_kind kind;
    char *owner;     /* the service's unique name, as ids mean nothing to its successor; NULL for a private broker */
    int socket;      /* our own copy, because sd-bus closes its fd before we could take it out of the epoll set */
    pid_t child;     /* of a private broker, or 0 */
    bool lost;       /* noticed inside sd-bus, where the bus cannot be closed */
    bool subscribed; /* to changes of properties */
    bool monitoring; /* the jobs of others */
} connection;

typedef struct {
    unsigned wanted, due; /* sets of gpc_event */
    json_object *jobs;    /* seen and not yet delivered */
    gpc_event_callback callback;
    void *userdata;
} watcher;

TAILQ_HEAD(ticket_list, ticket);

struct gpc_client {
    atomic_int references; /* the app's, and one for each buffer and job */
    pid_t pid;
    bus_kind wanted;
    _Atomic(struct thread_error *) errors;
    int epoll_fd; /* the app's: the socket and `due_fd` */
    int due_fd;   /* readable while callbacks are due */
    int nudge_fd; /* wakes the thread that polls when another has read the socket */

    pthread_mutex_t lock; /* guards all below, every ticket, and buffers' ids */
    pthread_cond_t polled;
    bool polling;
    bool closed;
    bool announced; /* `due_fd` is readable */
    connection link;
    unsigned generation;      /* counts connections that ended */
    json_object *passed_over; /* why `auto` could not use services that are installed */
    struct ticket_list open, due;
    unsigned answers; /* that open tickets have yet to get */
    watcher watch;
};

gpc_client *client_ref(gpc_client *client);
/* Not under the lock. */
void client_unref(gpc_client *client);

bool client_is_inherited(const gpc_client *client);

gpc_client *client_lock(gpc_client *client);
void client_unlock(gpc_client *const *client);
#define HOLD_LOCK(client) __attribute__((unused)) CLEANUP(client_unlock) gpc_client *const locked = client_lock(client)

/* These leave the message for the calling thread's gpc_error(), and return -errno. They need no lock. */
int client_fail(gpc_client *client, int number, const char *format, ...) __attribute__((format(printf, 3, 4)));
int client_adopt(gpc_client *client, const failure *why);
int client_out_of_memory(gpc_client *client);
