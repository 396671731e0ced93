/* Why a node did not run on the device of first choice. */
#pragma once

#include "base/error.h"

typedef enum {
    REASON_NONE,
    REASON_RULE,
    REASON_UNTESTED,
    REASON_SLOWER,
    REASON_BUILD_FAILED, /* from here on: faults, which a worker may report */
    REASON_WRONG_PIXELS,
    REASON_CRASHED,
    REASON_HUNG,
    REASON_OUT_OF_MEMORY,
    REASON_DEVICE_LOST,
} reason;

/* NULL for REASON_NONE. */
const char *reason_name(reason which);
reason reason_of_fault(const char *name, reason fallback);
/* For a device's worker that fails a task and gives no reason. */
reason reason_of_error(error_kind kind);
