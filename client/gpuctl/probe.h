/* Asking the OpenCL drivers directly, with this session's rights and environment and with no broker. Each driver runs
 * in a worker process under a deadline, so that none can take gpuctl down. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Call it once, first. If it fails, no private broker can start either; probing still does what it can. */
int probe_prepare(failure *why);

/* An entry for each ICD file: `icd`, `library`, `platforms`, `devices` (their descriptions), and `state`: "ok",
 * "no-device", "failed", "crashed" or "hung". The last three come with a `message`, and perhaps the driver's `output`.
 */
json_object *probe_drivers(void);

/* Compiles and runs a trivial kernel. NULL if that works; else `message`, perhaps `reason`, `log` and `output`. */
json_object *probe_device(json_object *device);

/* Whether anything hints at a device that is missing from a service's `status`. It loads no driver, so it is quick. */
bool probe_may_see_more(json_object *status);

/* The devices of probe_drivers() that are missing from a service's `status`: `id`, `cause` and `cure`. */
json_object *probe_unseen(json_object *drivers, json_object *status);
