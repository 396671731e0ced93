/* A private broker's whole life on this thread, between a client and workers that follow scripts. Whatever they do,
 * every call must get its answer, every job must end once, and the broker must stop when its client has left. */
#pragma once

#include <stdbool.h>

/* Registers buffers 1 and 2, runs jobs on the device and on cpu, and asks for all that the broker can show. */
extern const char simulation_usual_calls[];

typedef struct {
    bool calls_succeeded, answers_used;
} simulation_outcome;

/* `calls` has one a line as in caller.h; one that ends in & does not let the workers act before the next.
 * `answers` is a script as in stand_in.h, or NULL. State files are in the scratch folder's state/. */
simulation_outcome simulation_run(const char *calls, char *answers);
