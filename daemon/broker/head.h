/* A head: the result of a chain's first nodes, in floats, in a buffer of the broker's own. An inner job computes it,
 * and outlives the job that asked for it while another wants it: in a slider drag each is replaced before that ends. */
#pragma once

#include "broker/job.h"

typedef struct head {
    size_t cut;          /* how many nodes */
    buffer *memory;      /* NULL while it is empty */
    json_object *image;  /* as jobs name it */
    json_object *report; /* once it is complete */
    job *maker;
    GQueue waiting;  /* for the maker */
    unsigned users;  /* jobs */
    bool has_failed; /* its last maker, and not for want of a margin */
} head;

head *head_new(size_t cut);
void head_unref(head *self);

/* A job's reference. When the last has gone, nothing more is computed. */
head *head_acquire(head *self);
void head_release(head *self);

/* `wanted` is the `cut` that the worker's `measure` gives. */
bool head_covers(const head *self, const json_object *wanted);
/* False if the job could not now run one of its modules on the device that computed it. */
bool head_is_trusted(const head *self, job *asking);

/* Empties it and gives it a maker, for the caller to dispatch, of `wanted` and perhaps a margin. False if there is no
 * room for that. */
bool head_fill(head *self, const job *asking, const json_object *wanted, bool padded);
void head_take_report(head *self, json_object *report);
