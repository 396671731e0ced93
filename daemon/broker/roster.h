/* Which modules there are. The cpu worker says so when the broker starts, and again after someone has installed,
 * replaced or removed one. */
#pragma once

#include "base/error.h"
#include "broker/broker.h"

/* Starts the cpu worker. */
void roster_start(broker *owner);

/* Reads the modules again if their files have changed and nothing is using the old ones. Cheap enough for each call. */
void roster_refresh(client *caller);

/* No call that names a module should be answered meanwhile. */
bool roster_is_reading(const broker *owner);

/* Of the cpu worker: takes a `module` or `refused` message, and its `ready` or its end. */
void roster_take(broker *owner, const json_object *message);
void roster_finish(broker *owner, bool complete);

/* As names_find_module(), but the message says so if the module was refused. */
int roster_find(const broker *owner, const char *typed, json_object **module, failure *why);

/* Sets `module` and `hash` in a message to a device's worker, which refuses any other code under that name. */
void roster_name_module(json_object *message, const json_object *module);

/* [{name, file, message}] */
json_object *roster_list_refused(const broker *owner);
