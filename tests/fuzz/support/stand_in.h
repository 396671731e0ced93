/* Stand-ins for a broker's workers. The linker sends uv_spawn() and kill() here, so no process is started or ended. */
#pragma once

#include <stdbool.h>

/* They answer as sound workers do, except as `script` says, which they change. Each of its lines is used once:
 *
 *   ROLE/OCCASION <tab> MESSAGE <tab> MESSAGE...
 *
 * The role is `cpu`, `probe` or `serve`, and the occasion `start` or the type of a task. In a message, $ is the id of
 * the task. The message `exit` ends the worker. */
void stand_ins_begin(char *script);
/* Lets each read and answer. True if any had something to do. */
bool stand_ins_step(void);
/* What the broker's deadline would do to those that have fallen silent. */
void stand_ins_crash(void);
/* True if the whole script was used. */
bool stand_ins_end(void);
