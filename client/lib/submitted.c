#include "lib/submitted.h"

#include "lib/call.h"

bool submitted_is_same(gpc_client *client, submitted *self, json_object *description)
{
    if (self->generation == client->generation && json_object_equal(self->description, description))
        return true;
    submitted_clear(client, self);
    json_object_deep_copy(description, &self->description, NULL);
    self->generation = client->generation;
    return false;
}

void submitted_clear(gpc_client *client, submitted *self)
{
    if (self->kept_id && self->generation == client->generation)
        call_and_forget(client, "Forget", self->kept_id);
    json_object_put(self->description);
    *self = (submitted){0};
}
