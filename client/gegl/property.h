/* A module's parameters as the properties of an operation. */
#pragma once

#include <gegl-plugin.h>

#include "base/json.h"

/* `type_name` is the operation's, after which the type of a choice is named. */
GParamSpec *property_of_parameter(const char *type_name, const json_object *parameter);
GParamSpec *property_of_device(const char *type_name);
const char *property_device(const GValue *value);

/* Adds KEY=VALUE to a job's parameters. */
void property_append_setting(GString *settings, const json_object *parameter, const GValue *value);
