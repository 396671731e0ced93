/* Follows the rules on a thread of its own, since a call to the service can take any time. */
#pragma once

#include "base/json.h"

typedef struct courier courier;

/* The service's answers, or why there are none. */
typedef struct {
    json_object *rules, *devices;
    char *error;
} delivery;

/* Once in a process. */
courier *courier_start(void);
/* A thread that is stuck in a call is left to end with the process. */
void courier_stop(courier *self);

/* Readable when something has come. */
int courier_fd(const courier *self);
/* For delivery_free(). NULL if nothing comes in that time. */
delivery *courier_take(courier *self, int64_t wait_ms);
void delivery_free(void *taken);
