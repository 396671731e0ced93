#include "broker/dispatch.h"

#include "broker/device.h"
#include "broker/placement.h"
#include "broker/reuse.h"
#include "broker/runner.h"
#include "broker/split.h"
#include "broker/survey.h"
#include "broker/tester.h"
#include "broker/timing.h"

static bool is_at_a_worker(const job *self)
{
    return self->started && self->kind < JOB_VERIFY;
}

static bool is_to_be_placed(const job *self)
{
    return self && self->kind == JOB_RUN && !self->started && !self->resume;
}

static bool waits_for_survey(job *self, wish_kind wish)
{
    broker *owner = job_broker(self);
    if (wish == WISH_CPU || survey_is_complete(owner))
        return false;
    if (wish != WISH_AUTO || self->strict)
        return !survey_require(owner) && !(wish == WISH_NAMED && device_find(owner, self->wish));
    double wait_ms = survey_expected_ms(owner);
    self->spared_survey = wait_ms > 0 && placement_goes_by_time(self) && timing_cpu_is_done_within(self, wait_ms);
    if (survey_is_worth_waiting_for(owner, !self->spared_survey))
        return true;
    for (size_t i = 0; i < self->node_count; i++)
        survey_remember_module(self->client->user, self->nodes[i].module);
    return false;
}

/* A device can come back without any event that we would see. */
static bool waits_for_missing_device(job *self, wish_kind wish)
{
    if (!self->probed_again)
        survey_repeat(job_broker(self), wish == WISH_AUTO ? SURVEY_FOR_AUTO_MS : SURVEY_FOR_NAMED_MS);
    self->probed_again = true;
    return wish != WISH_AUTO && survey_is_probing(job_broker(self));
}

static void order_errands(const job *self, const placement *plan)
{
    const route *way = &plan->route;
    for (int index = 0; index <= (way->chosen < 0 ? (int)way->devices - 1 : way->chosen); index++)
        for (size_t node = 0; node < way->nodes; node++) {
            const obstacle *found = &way->obstacles[index][node];
            bool awaited = way->waits && found->pending && index == way->chosen;
            urgency how = !awaited ? URGENCY_BACKGROUND : self->strict ? URGENCY_AWAITED : URGENCY_HOLDS_UP_JOB;
            tester_want(plan->candidates[index], self->nodes[node].module, found->need, how);
        }
}

static void assign_nodes(job *self, const placement *plan)
{
    self->first_choice =
        plan->route.devices > 0 ? plan->candidates[MAX(plan->route.any_first ? plan->route.chosen : 0, 0)] : NULL;
    for (size_t i = 0; i < self->node_count; i++) {
        job_node *node = &self->nodes[i];
        const obstacle *blame = plan->route.blame[i];
        node->on_device = plan->route.on_device[i];
        node->reason = blame ? blame->reason : REASON_NONE;
        g_free(node->detail);
        node->detail = blame ? obstacle_describe(blame) : NULL;
    }
}

static const job_node *first_fallback(const job *self)
{
    for (size_t i = 0; i < self->node_count; i++)
        if (self->nodes[i].reason && !self->nodes[i].on_device)
            return &self->nodes[i];
    return NULL;
}

/* True if the job has been split. */
static bool follow_choice(job *self, const placement *plan)
{
    const choice *made = &plan->choice;
    int missed = self->counted ? -1 : choice_commit(made, timing_load(self));
    self->counted = true;
    if (missed >= 0)
        runner_open(plan->options[missed]);
    if (made->second >= 0)
        split_start(self, plan);
    return made->second >= 0;
}

static void place(job *self)
{
    broker *owner = job_broker(self);
    wish_kind wish = placement_wish(self->wish);
    self->device = NULL;
    job_move(self, &owner->waiting);
    if (waits_for_survey(self, wish))
        return;

    placement plan;
    failure why;
    int r = placement_make(&plan, self, &why);
    if (plan.misses_device && waits_for_missing_device(self, wish))
        return;
    if (r < 0) {
        job_fail(self, why.kind, "%s", why.message);
        return;
    }

    assign_nodes(self, &plan);
    const job_node *refused = self->strict ? first_fallback(self) : NULL;
    if (refused) {
        const char *module = json_string(refused->module, "name", "");
        job_fail(self, ERROR_FALLBACK_REFUSED,
                 "%s cannot run on %s, and the job is strict; see `gpuctl why %s` (%s: %s)", module,
                 self->first_choice ? self->first_choice->id : self->wish, module, reason_name(refused->reason),
                 refused->detail ? refused->detail : "no more is known");
        return;
    }
    order_errands(self, &plan);
    if (!plan.route.pending && !(plan.is_timed && follow_choice(self, &plan)))
        runner_enqueue(placement_device(&plan, owner), self);
}

void dispatch_job(job *self)
{
    broker *owner = job_broker(self);
    self->started = false;
    if (owner->stopping)
        job_fail(self, ERROR_DISCONNECTED, "the service stopped before the job was done; submit it again");
    else if (self->cancelled)
        job_fail(self, ERROR_CANCELLED, "the job was cancelled");
    else if (self->reuse)
        reuse_start(self);
    else if (self->kind == JOB_RUN)
        place(self);
    else
        runner_enqueue(owner->cpu, self);
}

void dispatch_new_job(job *self)
{
    broker *owner = job_broker(self);
    wish_kind wish = self->kind == JOB_RUN ? placement_wish(self->wish) : WISH_CPU;
    if (wish != WISH_CPU && (wish != WISH_AUTO || survey_best_gpu(owner) || survey_expects_gpu(owner)))
        broker_refresh(owner, self->client->user);
    else if (wish == WISH_AUTO)
        survey_notice_new_folders(owner);

    if (self->kind == JOB_RUN)
        reuse_prepare(self);
    job *stale = job_find(owner, self->replaces);
    if (!stale || stale == self || stale->is_inner || stale->client != self->client) {
        dispatch_job(self);
        return;
    }
    while (stale->heir)
        stale = stale->heir;
    stale->heir = self;
    self->resume = dispatch_job;
    dispatch_cancel(stale);
}

void dispatch_woken(broker *owner)
{
    while (owner->woken.head) {
        job *woken = owner->woken.head->data;
        job_move(woken, NULL);
        void (*resume)(job *) = woken->resume;
        woken->resume = NULL;
        (woken->cancelled || owner->stopping ? dispatch_job : resume)(woken);
    }
}

void dispatch_again(broker *owner)
{
    g_autoptr(GArray) ids = job_list_ids(owner);
    for (guint i = 0; i < ids->len; i++) {
        job *open = job_find(owner, g_array_index(ids, uint64_t, i));
        if (is_to_be_placed(open))
            job_move(open, NULL); /* all first, so that none starts on the strength of an old placement */
    }
    for (guint i = 0; i < ids->len; i++) {
        job *open = job_find(owner, g_array_index(ids, uint64_t, i));
        if (is_to_be_placed(open))
            dispatch_job(open);
    }
}

void dispatch_add_fault(const device *where, const char *module, reason fault, const char *message)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, where->broker->jobs);
    for (job *open; g_hash_table_iter_next(&each, NULL, (void **)&open);) {
        if (!is_to_be_placed(open))
            continue;
        job_add_fault(open, where, module, fault, message);
        if (fault == REASON_OUT_OF_MEMORY && !module && open->device == where)
            timing_note_setback(open, 0);
    }
    where->broker->changed = true;
}

static void cancel_inner(const job *self)
{
    for (size_t i = 0; i < JOB_MOST_INNER; i++)
        if (self->inner[i].open)
            dispatch_cancel(self->inner[i].open);
}

void dispatch_cancel(job *self)
{
    if (self->cancelled)
        return;
    self->cancelled = true;
    if (self->split)
        split_note_cancel(self);
    if (is_at_a_worker(self))
        runner_cancel(self);
    else if (!self->resume)
        dispatch_job(self);
    else if (self->place) /* it waits for a head, which is not its own */
        job_wake(self);
    else
        cancel_inner(self);
}

void dispatch_cancel_client(const client *owner)
{
    broker *host = owner->user->broker;
    g_autoptr(GArray) ids = job_list_ids(host);
    for (guint i = 0; i < ids->len; i++) {
        job *open = job_find(host, g_array_index(ids, uint64_t, i));
        if (open && open->client == owner)
            dispatch_cancel(open);
    }
}

void dispatch_abort_all(broker *owner)
{
    g_autoptr(GArray) ids = job_list_ids(owner);
    for (guint i = 0; i < ids->len; i++) {
        job *open = job_find(owner, g_array_index(ids, uint64_t, i));
        if (open && !is_at_a_worker(open) && !open->resume)
            dispatch_job(open);
    }
}
