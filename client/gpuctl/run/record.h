/* What `gpuctl run` has seen of other programs, in a file of the user's own. No broker reads it.
 *
 * {"modules": [{program, name, title, cpu_only, only_observed,
 *               last: {process, pid, time, device, backend, reason, detail, file}}],
 *  "builds": [{program, name, device, time, options, log, contained, crashed}]}
 *
 * Only builds that failed are kept. Entries are in the order of their last change. Times are in microseconds. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Empty if there is no file, or a damaged one: all of it can be seen again. */
json_object *record_read(void);
/* Changes whenever the file does. */
int64_t record_version(void);

json_object *record_new(void);
/* The entry in the "modules" or "builds" of a record, added if need be, and now the last. A module's `device` is NULL.
 */
json_object *record_entry(json_object *record, const char *list, const char *program, const char *name,
                          const char *device);

/* Lays the entries of `news` over those on disk. A build with "built" is removed. */
int record_save(json_object *news, failure *why);

/* What rules call an entry's module or kernel file, for g_free(). */
char *record_rule_name(const json_object *entry);
