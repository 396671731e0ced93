#pragma once

#include "lib/client.h"
#include "lib/submitted.h"
#include "lib/ticket.h"

typedef struct named_input {
    struct named_input *next;
    int node;
    gpc_image *image;
    char name[];
} named_input;

struct gpc_job {
    gpc_client *client;
    json_object *description; /* as the bus takes it; images are filled in anew for each call */
    named_input *images;
    ticket run;
    submitted last;
};

/* Under the lock, on the present connection: brings the named images of `job->description` up to date. */
int job_describe_inputs(gpc_job *job);
