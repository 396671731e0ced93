/* The times in a job's report: its own, and then each node's. They are all that the answer to a repeat carries while
 * nothing else differs from the first report. */
#pragma once

#include "base/json.h"

/* `times` has room for one more than the report has nodes. Returns how many there are. */
size_t report_get_times(const json_object *report, double *times);

/* In place. False, with nothing changed, if their number does not fit. */
bool report_set_times(json_object *report, const double *times, size_t count);
