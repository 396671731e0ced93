/* Descriptions that are kept under their job's id, to be run again. Sending and reading one costs a small job more than
 * its pixels do. They hold no buffer, and are checked anew each time. */
#pragma once

#include "broker/job.h"

/* The table that a client keeps them in. */
GHashTable *repeat_table_new(void);

/* Sets `is_kept`, unless the user has too many. */
void repeat_keep(job *first);
/* At its end: has the report say that it is kept, or drops it after a failure. */
void repeat_note_report(const job *first, json_object *report);
/* Whether the report of a repeat differs from the first only in its `times`. */
bool repeat_is_as_before(const job *ended, json_object *report, const double *times, size_t count);
void repeat_forget(client *owner, uint64_t id);

/* A run with the same id, yet to be dispatched. */
int repeat_make_job(client *owner, uint64_t id, job **created, failure *why);
