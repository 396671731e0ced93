/* Turns what the layer tells into entries of the record, and into messages for the user. */
#pragma once

#include <glib.h>

#include "base/json.h"
#include "layer/switchboard.h"

typedef struct {
    json_object *news;    /* a record of what has not been saved */
    json_object *rules;   /* NULL until a broker has answered */
    json_object *passed;  /* the modules put in darktable's own setting; NULL if it has none */
    json_object *devices; /* the service's, to name a device by its id */
    GHashTable *said;     /* each message is printed once */
    GHashTable *observed; /* the programs in which nothing is refused */
    GHashTable *logs;     /* of each process's latest failed build, as far as it has come */
} witness;

void witness_start(witness *self);
void witness_end(witness *self);

void witness_hear(witness *self, const note *heard);
void witness_save(witness *self);

/* Says where the program died, if it did so in the driver. `status` is as wait() gives it. */
void witness_judge_end(witness *self, const switchboard *board, int status);

/* Like complain(), but each message only once. */
void witness_say(witness *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
