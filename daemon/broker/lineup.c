#include "broker/lineup.h"

#include <math.h>

#include "model/turn.h"
#include "wire/channel.h"

static bool is_brief(const job *candidate)
{
    return candidate->call || candidate->kind == JOB_MEASURE;
}

static int size_class(const job *candidate)
{
    return is_brief(candidate) ? -1 : ilogb(candidate->pixels) / 2;
}

static job *first_in(const GList *lane)
{
    return g_queue_peek_head(lane->data);
}

static void drop_empty_lanes(lineup *self)
{
    for (GList *lane = self->lanes.head, *next; lane; lane = next) {
        next = lane->next;
        if (first_in(lane))
            continue;
        g_queue_free(lane->data);
        g_queue_delete_link(&self->lanes, lane);
    }
}

void lineup_add(lineup *self, job *waiting)
{
    job_move(waiting, NULL);
    drop_empty_lanes(self);
    const GList *lane = self->lanes.head;
    while (lane && (first_in(lane)->client != waiting->client || size_class(first_in(lane)) != size_class(waiting)))
        lane = lane->next;
    if (!lane)
        g_queue_push_tail(&self->lanes, g_queue_new());
    job_move(waiting, (lane ? lane : self->lanes.tail)->data);
}

job *lineup_any(lineup *self)
{
    drop_empty_lanes(self);
    return self->lanes.head ? first_in(self->lanes.head) : NULL;
}

/* After the cpu worker has died under several jobs, each runs alone, so that only the one at fault fails. */
static bool runs_alone(const job *candidate)
{
    return candidate->cpu_mishaps > 0;
}

static bool may_start(const job *candidate, const GQueue *running)
{
    unsigned by_user = 0, by_client = 0;
    bool goes_first = is_brief(candidate); /* one of each user does, since a caller gives up after 25 s */
    bool is_preview = true;                /* beside its own client's export */
    for (const GList *link = running->head; link; link = link->next) {
        const job *other = link->data;
        if (runs_alone(other))
            return false;
        by_user += other->client->user == candidate->client->user;
        by_client += other->client == candidate->client;
        goes_first &= other->client->user != candidate->client->user || !is_brief(other);
        is_preview &= other->client != candidate->client || turn_goes_before(candidate->pixels, other->pixels);
    }
    return quota_allows_turn(CHANNEL_MAX_TASKS, running->length, goes_first ? 0 : by_user, is_preview ? 0 : by_client);
}

static bool has_waited_longer(const job *a, const job *b)
{
    if (a->client->user != b->client->user)
        return a->client->user->last_turn < b->client->user->last_turn;
    return a->client != b->client ? a->client->last_turn < b->client->last_turn : a->submitted < b->submitted;
}

job *lineup_next(lineup *self, const GQueue *running)
{
    drop_empty_lanes(self);
    job *best = NULL;
    for (const GList *lane = self->lanes.head; lane && running->length < CHANNEL_MAX_TASKS; lane = lane->next) {
        job *candidate = first_in(lane);
        if (runs_alone(candidate))
            return running->length == 0 ? candidate : NULL;
        if ((!best || has_waited_longer(candidate, best)) && may_start(candidate, running))
            best = candidate;
    }
    return best;
}
