/* The broker's messages. Each repeat of a kept job brings the same text, which is parsed only once. */
#pragma once

#include "base/json.h"

/* The next message, which must not be changed; NULL once the broker has gone. One thread at a time. `*fd` is -1 or the
 * caller's to close. */
json_object *inbox_take(int *fd);

/* In place of json_object_put(), for any thread that holds the only reference. */
void inbox_give_back(json_object *message);
