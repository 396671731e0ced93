/* Cutting a job's description in two: its head, the first nodes, and its tail, which reads the head's result. */
#pragma once

#include "base/json.h"

/* How many first nodes are sure to give the same pixels in both jobs, given that the input has a version. Any further
 * image that they read needs one too. */
size_t chain_common_head(const json_object *job, const json_object *earlier);

/* The longest head of at most `nodes` that leaves a tail, and of which the tail reads only the last node. */
size_t chain_cut_before(const json_object *job, size_t nodes);

/* New descriptions. `between` is the image that the head writes and the tail reads. */
json_object *chain_head(const json_object *job, size_t cut, json_object *between);
json_object *chain_tail(const json_object *job, size_t cut, json_object *between);

/* The same job for `height` rows of its output, from the row `first` of that image on. */
json_object *chain_band(const json_object *job, int64_t first, int64_t height);

/* A copy whose own keys can be changed. */
json_object *chain_copy(const json_object *job);
