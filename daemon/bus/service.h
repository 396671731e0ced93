/* The broker on a bus: its name, its connections and the end of its life. */
#pragma once

#include "broker/broker.h"
#include "bus/link.h"

#define SERVICE_NAME "org.gpucompute.Service1"
#define SERVICE_PATH "/org/gpucompute/Service1"
#define INTERFACE_MANAGER "org.gpucompute.Manager1"
#define INTERFACE_COMPUTE "org.gpucompute.Compute1"
#define INTERFACE_POLICY "org.gpucompute.Policy1"
#define INTERFACE_DEVICE "org.gpucompute.Device1"
#define INTERFACE_MODULE "org.gpucompute.Module1"

typedef struct {
    broker broker; /* first, for service_of() */
    uv_loop_t loop;
    bus_link link, logind;
    bool follows_logind;

    GHashTable *peers;       /* by unique name */
    sd_bus_slot *departures; /* the match that tells when one leaves */
    GQueue polkit_checks;    /* calls that wait for polkit */
    GQueue held_calls;       /* until the devices are known */
    GQueue held_messages;    /* the same, for calls that sd-bus answers */
    unsigned open_calls;
    struct call *submission; /* unanswered while its job is being dispatched */
    uint64_t submitted_id;
    GHashTable *announced_states;
    uint64_t announced_stamps; /* the sum of all rules' */

    int launcher; /* private: the pipe whose closing lets the launcher exit */
    bool serving;
    bool retiring; /* no new client will come */
    uv_prepare_t prepare;
    uv_timer_t idle, watchdog;
    uv_signal_t signals[3];
} service;

static inline service *service_of(broker *inner)
{
    return (service *)inner;
}

/* `self` is zeroed but for its settings. `socket` and `launcher` are for a private broker, and else -1. */
int service_run(service *self, int socket, int launcher, failure *why);
