/* The jobs that wait for one worker, and whose turn it is. Each client has a lane for each size of job, so choosing
 * takes no longer with thousands waiting. docs/limits.md has the rules. */
#pragma once

#include "broker/job.h"

/* A zeroed one is empty. A job leaves it by job_move(). */
typedef struct {
    GQueue lanes;
} lineup;

void lineup_add(lineup *self, job *waiting);

/* Any job; NULL if it is empty. */
job *lineup_any(lineup *self);

/* The job that should now join the `running` ones, or NULL. */
job *lineup_next(lineup *self, const GQueue *running);
