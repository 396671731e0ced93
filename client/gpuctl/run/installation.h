/* The modules of the darktable that is on the path, so that they have names before it has run under `gpuctl run`. */
#pragma once

#include "base/json.h"

/* Entries as the record has them. `in_full` loads the plug-ins, in a process of its own, for their titles in the
 * user's language, their "english" ones, and "cpu_only". */
json_object *installation_list(bool in_full);
