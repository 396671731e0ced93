#include "model/reason.h"

#include <glib.h>

static const char *const names[] = {
    [REASON_RULE] = "rule",
    [REASON_UNTESTED] = "untested",
    [REASON_SLOWER] = "slower",
    [REASON_BUILD_FAILED] = "build-failed",
    [REASON_WRONG_PIXELS] = "wrong-pixels",
    [REASON_CRASHED] = "crashed",
    [REASON_HUNG] = "hung",
    [REASON_OUT_OF_MEMORY] = "out-of-memory",
    [REASON_DEVICE_LOST] = "device-lost",
};

const char *reason_name(reason which)
{
    return names[which];
}

reason reason_of_fault(const char *name, reason fallback)
{
    for (reason fault = REASON_BUILD_FAILED; fault < G_N_ELEMENTS(names); fault++)
        if (g_strcmp0(names[fault], name) == 0)
            return fault;
    return fallback;
}

reason reason_of_error(error_kind kind)
{
    if (kind == ERROR_UNKNOWN_MODULE) /* it has other code than that which was tested, or none */
        return REASON_UNTESTED;
    return kind == ERROR_OUT_OF_MEMORY ? REASON_OUT_OF_MEMORY : REASON_CRASHED;
}
