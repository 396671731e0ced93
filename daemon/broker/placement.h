/* Where some modules would run now for one user. It only looks; dispatch.c acts on it. */
#pragma once

#include "broker/job.h"
#include "model/choice.h"
#include "model/route.h"

typedef enum {
    WISH_AUTO,
    WISH_CPU,
    WISH_OPENCL,
    WISH_NAMED,
} wish_kind;

typedef struct {
    device *candidates[LIMIT_DEVICES];
    bool misses_device; /* there is no candidate though one was asked for, or one is lost */
    route route;

    bool is_timed; /* the route is that of the choice's first option */
    choice choice;
    device *options[LIMIT_DEVICES + 1];
    obstacle slower;
    char comparison[2 * LEDGER_MAX_NAME + 128];
} placement;

wish_kind placement_wish(const char *wish);

/* What keeps one of the job's modules off an OpenCL device. */
obstacle placement_obstacle(const job *subject, const device *candidate, const json_object *module);

/* Of `subject` it reads the client, the wish, `strict`, the modules of the nodes, the faults, and the load, unless
 * it has no pixels. */
int placement_make(placement *plan, job *subject, failure *why);

/* Whether the job is one that goes wherever it is quickest. */
bool placement_goes_by_time(const job *subject);

/* cpu, if no node runs on a device. */
device *placement_device(const placement *plan, const broker *owner);
