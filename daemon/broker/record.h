/* What is remembered of a job. Most are never looked at, so its summary is made only when somebody does. */
#pragma once

#include "broker/job.h"

/* Keeps the last few of each user, notes where each module last ran, and tells the user's monitors. */
void record_job(const job *ended, json_object *report);

/* Compute1.ListJobs: the user's recent jobs, and then the open ones. */
json_object *record_list(const user *asking);
