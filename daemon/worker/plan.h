/* A job as a list of passes, in an order in which they can run. Modules add to it through gpucompute/module.h. */
#pragma once

#include "worker/image.h"
#include "worker/view.h"

/* A pass without a kernel is stored: its planes are in `gpc_plan.stored`. A table is one that reads nothing; any other
 * collects the planes that it reads. */
typedef struct {
    const gpc_kernel *kernel;
    int node;  /* index of the node that it belongs to */
    int span;  /* passes that are checked as one: a node's own, or a single unpack or pack */
    int image; /* index of the image that it unpacks or packs, or -1 */
    bool native_only;
    int width, height;
    int first_plane, outputs;
    int inputs;
    gpc_read reads[GPC_MAX_PLANES];
    _Alignas(16) unsigned char uniforms[GPC_MAX_UNIFORMS];
} pass;

typedef struct {
    const gpc_module *module;
    gpc_picture inputs[GPC_MAX_INPUTS];
    int input_images[GPC_MAX_INPUTS]; /* -1 for none, or for another node's result */
    float statistics[GPC_MAX_STATISTICS];
    gpc_picture result;
    double ms;
} node;

/* How a worker computes `area` of a sink: a pass that packs an image or collects planes. */
typedef int (*sink_runner)(gpc_plan *plan, const pass *sink, gpc_rect area, void *context);

struct gpc_plan {
    task *work;
    sink_runner run;
    void *run_context;
    int tile_limit;
    int pack_overhang; /* columns that pack asks for and does not read, as a next node might; for the self-test */

    GArray *passes;    /* of pass */
    GArray *producers; /* by plane, the index of its pass */
    GArray *stored;    /* by plane, a view */
    GArray *images;    /* of image */
    GArray *nodes;     /* of node; passes are added to the last */
    GPtrArray *blocks; /* memory handed to modules */

    int64_t kept_bytes, table_bytes;
    int span;
    bool analysing;
    int status;                           /* the first failure, with its message in the task */
    double progress_from, progress_share; /* of the sink that is running */
};

void plan_init(gpc_plan *plan, task *work, sink_runner run, void *context);
void plan_clear(gpc_plan *plan);

/* Records a failure, unless there is one already. Returns the plan's status. */
int plan_fail(gpc_plan *plan, error_kind kind, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Adds an image and the pass that unpacks it. */
gpc_picture plan_unpack(gpc_plan *plan, const image *source);
/* Adds an image and the pass that packs it, which is then the last. */
void plan_pack(gpc_plan *plan, gpc_picture picture, const image *target);

/* A sink that collects planes of one size. It is not part of the plan. */
pass pass_collecting(const gpc_plane *planes, int count, int node);
pass pass_collecting_outputs(const gpc_plan *plan, int index);

bool pass_reads(const pass *self, int plane);

static inline pass *plan_pass(const gpc_plan *plan, int index)
{
    return &g_array_index(plan->passes, pass, index);
}

static inline int plan_pass_count(const gpc_plan *plan)
{
    return (int)plan->passes->len;
}

static inline int plan_plane_count(const gpc_plan *plan)
{
    return (int)plan->producers->len;
}

static inline int plan_producer(const gpc_plan *plan, int plane)
{
    return g_array_index(plan->producers, int, plane);
}

static inline gpc_plane plan_plane(const gpc_plan *plan, int plane)
{
    const pass *producer = plan_pass(plan, plan_producer(plan, plane));
    return (gpc_plane){plane, producer->width, producer->height};
}

static inline node *plan_node(const gpc_plan *plan, int index)
{
    return &g_array_index(plan->nodes, node, index);
}

static inline image *plan_image(const gpc_plan *plan, int index)
{
    return &g_array_index(plan->images, image, index);
}

static inline const gpc_module *pass_module(const gpc_plan *plan, const pass *self)
{
    return plan_node(plan, self->node)->module;
}

static inline gpc_rect pass_canvas(const pass *self)
{
    return (gpc_rect){0, 0, self->width, self->height};
}
