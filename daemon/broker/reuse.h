/* Running a job from a kept head: measure what its tail reads, wait until the head holds that, run the tail. If any of
 * this fails the job runs whole, so it ends as it would have without a head. */
#pragma once

#include "broker/job.h"

/* For every new run, and before the job that it replaces lets go of their head. */
void reuse_prepare(job *self);

/* For a job that has `reuse`. */
void reuse_start(job *self);
void reuse_free(struct reuse *self);
