/* darktable after 5.6 has a setting of its own, one for each device, that lists modules to keep off OpenCL. */
#pragma once

#include "base/json.h"

/* The settings of that kind in the darktablerc that this command line uses, by key. NULL if it starts no darktable, or
 * one without them. */
json_object *darktable_key_find(char **argv);

/* The command line with the disabled modules added to each of those settings, for g_strfreev(). darktable does not
 * save what it is given this way. The modules' names are appended to `added`. */
char **darktable_key_pass(char **argv, json_object *settings, json_object *rules, json_object *devices,
                          json_object *added);
