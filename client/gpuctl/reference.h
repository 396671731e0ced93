/* A module's reference page, in Markdown. */
#pragma once

#include "base/json.h"

/* From what gpc_get_module() gives, and from the notes that are installed beside the module. */
void reference_print(json_object *module);
