/* A load: all that the time of a job depends on, as far as its description shows. */
#pragma once

#include "base/json.h"
#include "model/quota.h"

typedef struct {
    uint32_t module; /* its name and source */
    uint32_t weight; /* the same for parameters that cost about the same */
} load_node;

typedef struct {
    double pixels;
    int depth;       /* bytes read and written for each */
    uint32_t manner; /* 0 for an ordinary job; one of any other manner says nothing about those */
    size_t count;
    load_node nodes[LIMIT_NODES];
} load;

/* The pixels that a job works on: those of its tile, or else of the larger of its input and output. At least 1. */
double load_pixels(const json_object *job);

/* All but the nodes. `analyses` tells whether one of them takes statistics. */
void load_begin(load *self, const json_object *job, bool analyses);

/* Lengths, whole numbers and choices count; a gain or a threshold does not. `scale` is that of the job's input. */
load_node load_weigh(const json_object *module, const char *parameters, double scale);

uint32_t load_mix(uint32_t hash, uint32_t more);
