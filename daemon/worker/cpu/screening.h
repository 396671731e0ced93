/* Other people's modules are first loaded in a child process, so that one which crashes or hangs harms nobody. */
#pragma once

#include "base/json.h"

/* A `module` or a `refused` message for each module, by name. Call it before any thread starts. */
json_object *screening_introduce_modules(void);
