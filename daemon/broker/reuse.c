#include "broker/reuse.h"

#include "broker/dispatch.h"
#include "broker/recovery.h"
#include "broker/track.h"
#include "model/chain.h"

enum {
    MOST_FILLS = 2, /* with a margin, and without: the input may be a tile that has none to spare */
};

typedef struct reuse {
    head *kept;
    int fills;
    json_object *head_report;
} reuse;

void reuse_prepare(job *self)
{
    head *kept = track_follow(self);
    if (!kept)
        return;
    self->reuse = g_new(reuse, 1);
    *self->reuse = (reuse){.kept = head_acquire(kept)};
}

void reuse_free(reuse *self)
{
    head_release(self->kept);
    json_object_put(self->head_report);
    g_free(self);
}

static void run_whole(job *self)
{
    g_clear_pointer(&self->reuse, reuse_free);
    dispatch_job(self);
}

static void add_nodes(json_object *nodes, const json_object *report, bool reused)
{
    json_object *own = json_member(report, "nodes", json_type_array);
    for (size_t i = 0; i < json_length(own); i++) {
        json_object *node = chain_copy(json_object_array_get_idx(own, i));
        if (reused) {
            json_set_flag(node, "reused", true);
            json_set_number(node, "ms", 0);
        }
        json_object_array_add(nodes, node);
    }
}

static void after_tail(job *self)
{
    const reuse *state = self->reuse;
    json_object *tail = self->inner[1].report, *nodes;
    if (json_string(tail, "error", NULL) ||
        recovery_distrusts_nodes(self, json_member(state->head_report, "nodes", json_type_array))) {
        run_whole(self);
        return;
    }
    add_nodes(nodes = json_object_new_array(), state->head_report, state->fills == 0);
    add_nodes(nodes, tail, false);
    job_finish_from(self, nodes, (json_object *[]){state->fills ? state->head_report : NULL, tail},
                    json_object_get(json_member(tail, "parts", json_type_array)));
}

static void start_tail(job *self)
{
    const head *kept = self->reuse->kept;
    self->reuse->head_report = json_object_get(kept->report);
    job *tail = job_new_inner(self, JOB_RUN, chain_tail(self->request, kept->cut, kept->image), kept->cut,
                              self->node_count - kept->cut);
    g_ptr_array_add(tail->buffers, buffer_ref(kept->memory));
    job_await(self, 1, tail, after_tail);
    dispatch_job(tail);
}

static void seek_head(job *self)
{
    reuse *state = self->reuse;
    head *kept = state->kept;
    json_object *wanted = json_member(self->inner[0].report, "cut", json_type_object);
    if (wanted && head_covers(kept, wanted) && head_is_trusted(kept, self)) {
        start_tail(self);
        return;
    }
    bool fills = !kept->maker;
    bool has_tried = state->fills == MOST_FILLS || (state->fills > 0 && kept->has_failed);
    if (!wanted || (fills && (has_tried || !head_fill(kept, self, wanted, state->fills == 0)))) {
        run_whole(self);
        return;
    }
    state->fills += fills;
    self->resume = seek_head;
    job_move(self, &kept->waiting);
    if (fills)
        dispatch_job(kept->maker);
}

void reuse_start(job *self)
{
    json_object *request = chain_copy(self->request);
    json_set_integer(request, "cut", (int64_t)self->reuse->kept->cut);
    job *measure = job_new_inner(self, JOB_MEASURE, request, 0, self->node_count);
    job_await(self, 0, measure, seek_head);
    dispatch_job(measure);
}
