/* A D-Bus client that makes calls from text, and keeps count of what the service owes it. */
#pragma once

#include <stdbool.h>

void caller_open(int socket);
/* `line` is "Compute1.Cancel (uint64 1,)": a method, then its arguments in GVariant's text format. `handle 0` and
 * `handle 1` are sound buffers of 16 KiB, and the next few are unsound in various ways. A method of another object
 * follows its path, as in "/module/exposure org.freedesktop.DBus.Properties.GetAll ('',)". */
void caller_call(char *line);
/* True if a message came. Ends the process if a job ends twice, or before its id was given. */
bool caller_step(void);
/* Whether an answer or the end of a job has yet to come. */
bool caller_is_waiting(void);
/* True if no call was refused. */
bool caller_close(void);
