/* Where things are and how long to wait, from the mode and the environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef enum {
    MODE_SYSTEM,
    MODE_SESSION,
    MODE_PRIVATE,
} broker_mode;

typedef struct {
    broker_mode mode;
    char *state_directory, *system_directory, *cache_directory;
    char *user_modules; /* NULL in the system service, which loads no user's code */
    char *cpu_program, *opencl_program;
    uint64_t hang_ms;
    uint64_t worker_idle_ms;
    uint64_t idle_ms; /* 0 for never */
    bool prefers_gpu; /* under `auto`, however slow it is */
} settings;

int settings_load(settings *loaded, broker_mode mode, failure *why);
/* The one setting that workers need too. */
int settings_read_hang_ms(uint64_t *ms, failure *why);
const char *settings_mode_name(const settings *from);

/* A share of the hang deadline, for things that are quick. A deadline below the default shrinks it only once the
 * whole deadline is shorter than that. */
uint64_t settings_short_deadline(const settings *from, unsigned divisor);
