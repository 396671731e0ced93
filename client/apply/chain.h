/* The job for one picture: the modules that were asked for, and those that lead from the file to them and from them to
 * the output. One that was asked for is never added again. */
#pragma once

#include "apply/feed.h"
#include "apply/request.h"

typedef struct {
    const request *request;
    gpc_job *job;
    GPtrArray *feeds; /* of feed; the job's input comes first */
    GPtrArray *notes;
    int nodes;               /* how many there are */
    int last;                /* the node that gave the picture so far; 0 for the job's input */
    bool hides_clear_pixels; /* the output does not show their colours, so no visible pixel may depend on them */
} chain;

/* Opens the picture. */
int chain_open(chain *self, const request *request, const char *path, GPtrArray *notes, failure *why);
const source *chain_source(const chain *self);

/* The parameters of the colorout that ends the request's modules in effect, or NULL if they end in linear Rec.2020. */
const char *chain_own_colorout(const chain *self);

/* Adds the nodes. `colorout` holds its parameters, or is NULL for a result in linear Rec.2020. `for_display` is false
 * if the output can hold a raw file's whole range. */
int chain_build(chain *self, const char *device, const char *colorout, bool for_display, failure *why);

/* Whether a step was given `alpha=separate`, which says that the colours under clear pixels count like any other. */
bool chain_treats_alpha_as_colour(const chain *self);

bool chain_needs_statistics(const chain *self);

void chain_close(chain *self);
