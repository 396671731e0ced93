/* Keeps the thread's post up to date, so that gpuctl can tell where a program died. */
#pragma once

#include "layer/caller.h"

/* The module to blame from now until its kernels have been waited for. */
void sentry_note_launch(const caller *who);
/* These are for the next call only. */
void sentry_note_kernel(const caller *who);
void sentry_note_build(const caller *what, bool may_be_skipped);

void sentry_enter(const char *call);
void sentry_leave(bool has_waited);

/* Calls the driver. */
#define GUARDED(has_waited, call, ...)                  \
    ({                                                  \
        sentry_enter(#call);                            \
        __auto_type result_ = driver.call(__VA_ARGS__); \
        sentry_leave(has_waited);                       \
        result_;                                        \
    })
