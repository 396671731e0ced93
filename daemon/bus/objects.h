/* The children of the root object: org.gpucompute.Device1 and org.gpucompute.Module1. */
#pragma once

#include "bus/service.h"

int objects_add(service *host, sd_bus *bus);

/* Lets sd-bus answer the introspection that came before the devices were known. */
void objects_resume_held(service *host);

/* For the caller to free(). */
char *objects_device_path(const device *shown);

void objects_announce_device(broker *owner, const device *added);
void objects_announce_health(broker *owner, const device *changed);
void objects_announce_modules(broker *owner, const json_object *before);
void objects_announce_states(broker *owner);

/* Remembers the states as this user sees them, to tell later what has changed. */
void objects_note_user(service *host, const user *newcomer);
