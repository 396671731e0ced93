/* What a job remembers of its last submission. One that is run a second time unchanged is kept by the broker, and from
 * then on only its id is sent. All under the client's lock. */
#pragma once

#include "lib/client.h"

typedef struct {
    json_object *description; /* a copy */
    unsigned generation;      /* of the connection that it went to */
    uint64_t kept_id;         /* of the submission that asked to be kept, or 0 */
    json_object *report;      /* of that, if it says that it was kept */
} submitted;

/* True if `description` is what was submitted last. Otherwise it now is. */
bool submitted_is_same(gpc_client *client, submitted *self, json_object *description);
void submitted_clear(gpc_client *client, submitted *self);

/* A reference to the report that an answer to Repeat stands for, or NULL. */
json_object *submitted_read_report(const submitted *self, sd_bus_message *answer);
