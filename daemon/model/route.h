/* Choosing one device for a job, and which of its nodes run there. */
#pragma once

#include "model/quota.h"
#include "model/standing.h"

typedef struct {
    /* Given: the candidates in order of preference, and what stands between each and each node. */
    size_t devices, nodes;
    obstacle obstacles[LIMIT_DEVICES][LIMIT_NODES];
    bool waits;     /* the job waits for compiles and tests */
    bool any_first; /* every candidate counts as the first choice */

    /* Found. */
    int chosen; /* -1 if every node runs on cpu */
    bool pending;
    bool on_device[LIMIT_NODES];
    const obstacle *blame[LIMIT_NODES]; /* NULL where the first choice runs */
} route;

/* Takes the device that can run the most nodes. There is at least one. */
void route_choose(route *plan);

/* Takes a device that can run some node, or -1 if none can. */
void route_take(route *plan, int device);

/* Whether `auto` considers the device at all: OpenCL on the processor is slower than the cpu worker. */
bool route_is_automatic(const json_object *device);

/* Negative if `a` is preferred: a dedicated GPU, then one on unified memory, then the rest; more memory first. */
int route_compare_devices(const json_object *a, const json_object *b);
