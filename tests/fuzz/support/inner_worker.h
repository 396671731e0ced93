/* The cpu worker's own main(), on a thread of this process, with the real modules. */
#pragma once

#include "base/json.h"

/* Each has 16 KiB. */
enum {
    INNER_PICTURE = 1, /* floats from 0 to 1 */
    INNER_OUTPUT,      /* the only one that can be written */
    INNER_WILD,        /* floats, many of them huge, infinite or NaN */
};

/* Gives the `done` or `failed` of a task, and NULL for any other message. A task that takes long is cancelled. */
json_object *inner_worker_ask(json_object *message);
