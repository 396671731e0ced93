/* The GEGL operation gpucompute:NAME. */
#pragma once

#include <gegl-plugin.h>

#include "base/json.h"

/* Makes the operation's type from a module's declaration, unless the module needs a second input. */
void operation_register(json_object *module);
