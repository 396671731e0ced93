#include "lib/submitted.h"

#include "base/report.h"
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
    json_object_put(self->report);
    *self = (submitted){0};
}

json_object *submitted_read_report(const submitted *self, sd_bus_message *answer)
{
    const void *times;
    size_t size;
    if (sd_bus_message_read_array(answer, SD_BUS_TYPE_DOUBLE, &times, &size) <= 0)
        return NULL;
    AUTO_JSON *own = call_read_value(answer);
    if (json_member(own, "nodes", json_type_array))
        return json_object_get(own);
    return report_set_times(self->report, times, size / sizeof(double)) ? json_object_get(self->report) : NULL;
}
