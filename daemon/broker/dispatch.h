/* Sending each job to the runner of its device, or making it wait, and doing so again when things change. */
#pragma once

#include "broker/job.h"

/* The same as below, after taking in any rule that another broker has just made. */
void dispatch_new_job(job *self);

/* Also for a job that a worker failed at. The job may end here. */
void dispatch_job(job *self);

/* Resumes the jobs that job_wake() has queued. */
void dispatch_woken(broker *owner);

/* Places anew every job that has not started. */
void dispatch_again(broker *owner);

/* Keeps the jobs that have not started off a device, or with a `module` only that. */
void dispatch_add_fault(const device *where, const char *module, reason fault, const char *message);

void dispatch_cancel(job *self);
void dispatch_cancel_client(const client *owner);

/* Ends the jobs that no worker holds. The broker is stopping. */
void dispatch_abort_all(broker *owner);
