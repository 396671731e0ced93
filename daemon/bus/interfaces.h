/* The interfaces of the root object. dbus/ documents them. */
#pragma once

#include "bus/call.h"

extern const sd_bus_vtable manager_vtable[], compute_vtable[], policy_vtable[];

void policy_announce_changes(broker *owner);
void compute_announce_end(const job *ended, json_object *report);
void compute_announce_progress(const job *running);
void compute_announce_seen(const client *monitor, json_object *summary);
