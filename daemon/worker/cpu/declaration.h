/* Holds a module's declaration to what gpucompute/module.h asks of it. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "gpucompute/module.h"

/* `taken` has the descriptions, by name, of the modules whose names and aliases it may not use. */
int declaration_check(const gpc_module *module, const json_object *taken, failure *why);
