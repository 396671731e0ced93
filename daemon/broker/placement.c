#include "broker/placement.h"

#include <math.h>

#include "broker/device.h"
#include "broker/runner.h"
#include "broker/survey.h"
#include "broker/timing.h"

static const double TERSE_MS = 0.5;

wish_kind placement_wish(const char *wish)
{
    static const char *const words[] = {[WISH_AUTO] = "auto", [WISH_CPU] = "cpu", [WISH_OPENCL] = "opencl"};
    wish_kind kind = WISH_AUTO;
    while (kind < WISH_NAMED && g_ascii_strcasecmp(wish, words[kind]) != 0)
        kind++;
    return kind;
}

obstacle placement_obstacle(const job *subject, const device *candidate, const json_object *module)
{
    json_object *fault = job_find_fault(subject, candidate, json_string(module, "name", ""));
    if (fault)
        return (obstacle){.reason = (reason)json_integer(fault, "reason", 0), .source = fault};

    verdict_subject about = device_subject(candidate, module);
    viewpoint view = user_viewpoint(subject->client->user);
    standing now = standing_of(&about, &view);
    obstacle found = standing_obstacle(&now);
    if (found.reason == REASON_RULE)
        return found;
    if (candidate->broker->asleep)
        return (obstacle){.reason = REASON_DEVICE_LOST, .message = "the machine is going to sleep"};
    if (candidate->lost)
        return (obstacle){.reason = REASON_DEVICE_LOST, .message = "the device is gone"};
    if (candidate->doubt && (!found.reason || found.pending))
        return (obstacle){candidate->doubt, true, NEED_PING, .message = "the device is being checked after a fault"};
    return found;
}

static int find_candidates(placement *plan, const job *subject, wish_kind wish, failure *why)
{
    broker *owner = job_broker(subject);
    if (wish == WISH_NAMED) {
        int r = device_resolve(owner, subject->wish, &plan->candidates[0], why);
        plan->route.devices = r >= 0 && !device_is_cpu(plan->candidates[0]);
        return r;
    }
    for (guint i = 0; wish != WISH_CPU && i < owner->devices->len; i++) {
        device *candidate = owner->devices->pdata[i];
        if (wish == WISH_OPENCL || route_is_automatic(candidate->description))
            plan->candidates[plan->route.devices++] = candidate;
    }
    return 0;
}

static void place_on_cpu(placement *plan, const obstacle *blame)
{
    plan->route.chosen = -1;
    plan->route.pending = false;
    for (size_t node = 0; node < plan->route.nodes; node++) {
        plan->route.on_device[node] = false;
        plan->route.blame[node] = blame;
    }
}

bool placement_goes_by_time(const job *subject)
{
    return placement_wish(subject->wish) == WISH_AUTO && !subject->strict && subject->pixels > 0 &&
           !job_broker(subject)->settings.prefers_gpu;
}

static void add_option(placement *plan, device *where, uint64_t off)
{
    plan->options[plan->choice.count] = where;
    plan->choice.options[plan->choice.count++] = (option){
        .venue = {timing_figures(where), timing_figures(where->broker->cpu), off},
        .closed = !device_is_cpu(where) && !runner_is_open(where),
        .busy = runner_is_busy(where),
    };
}

static void list_options(placement *plan, broker *owner)
{
    plan->choice.count = 0;
    add_option(plan, owner->cpu, 0);
    for (size_t index = 0; index < plan->route.devices; index++) {
        uint64_t off = 0;
        for (size_t node = 0; node < plan->route.nodes; node++)
            off |= (uint64_t)(plan->route.obstacles[index][node].reason != REASON_NONE) << node;
        if ((size_t)__builtin_popcountll(off) < plan->route.nodes)
            add_option(plan, plan->candidates[index], off);
    }
}

static int index_of(device *const *devices, size_t count, const device *wanted)
{
    int index = (int)count - 1;
    while (index >= 0 && devices[index] != wanted)
        index--;
    return index;
}

/* The chosen option, against the quickest of the others. */
static void compare(placement *plan)
{
    const choice *made = &plan->choice;
    int rival = choice_quickest(made, made->first);
    double own = choice_total_ms(&made->options[made->first]), other = choice_total_ms(&made->options[rival]);
    const char *id = plan->options[made->first]->id, *other_id = plan->options[rival]->id;
    if (isinf(other))
        g_snprintf(plan->comparison, sizeof plan->comparison, "%s has yet to be timed", other_id);
    else if (isinf(own))
        g_snprintf(plan->comparison, sizeof plan->comparison, "%s has yet to be timed, against %.3g ms on %s", id,
                   other, other_id);
    else if (own > other)
        g_snprintf(plan->comparison, sizeof plan->comparison, "%s is being timed against %.3g ms on %s", id, other,
                   other_id);
    else
        g_snprintf(plan->comparison, sizeof plan->comparison, "%.3g ms on %s, against %.3g ms on %s%s", own, id, other,
                   other_id, made->options[rival].closed ? " with the time to open it" : "");
}

static void go_by_time(placement *plan, job *subject)
{
    route *way = &plan->route;
    list_options(plan, job_broker(subject));
    json_object *output = json_member(subject->request, "output", json_type_object);
    plan->choice.may_split = !subject->split && !subject->faults && json_integer(output, "height", 0) > 1;
    plan->is_timed = !subject->pinned;
    plan->slower = (obstacle){.reason = REASON_SLOWER, .message = "the job is shared between two devices"};
    if (plan->is_timed) {
        choice_make(&plan->choice, timing_load(subject));
        /* Figures that change with each run would make every repeat send its whole report. Explain has no id. */
        bool is_terse = subject->id && plan->choice.first == 0 && !plan->choice.is_trial && plan->choice.ms < TERSE_MS;
        if (!is_terse)
            compare(plan);
        plan->slower.message = is_terse ? "cpu takes under half a millisecond" : plan->comparison;
    }

    const device *chosen = plan->is_timed ? plan->options[plan->choice.first] : subject->pinned;
    int index =
        index_of(plan->options, plan->choice.count, chosen) > 0 ? index_of(plan->candidates, way->devices, chosen) : -1;
    if (index >= 0)
        route_take(way, index);
    way->chosen = index;
    for (size_t node = 0; node < way->nodes && index != 0; node++) {
        way->on_device[node] &= index > 0;
        if (!way->blame[node])
            way->blame[node] = &plan->slower;
    }
}

int placement_make(placement *plan, job *subject, failure *why)
{
    static const obstacle no_device = {.reason = REASON_DEVICE_LOST,
                                       .message = "there is no OpenCL device; `gpuctl doctor` tells why"};
    static const obstacle not_probed = {.reason = REASON_UNTESTED, .message = "the GPU's driver is still starting"};
    static const obstacle not_sought = {.reason = REASON_SLOWER,
                                        .message = "looking for the GPU takes longer than this job on cpu"};

    wish_kind wish = placement_wish(subject->wish);
    plan->is_timed = false;
    plan->route.devices = 0;
    plan->route.nodes = subject->node_count;
    plan->route.waits = wish != WISH_AUTO || subject->strict;
    plan->route.any_first = wish == WISH_OPENCL;
    int r = find_candidates(plan, subject, wish, why);
    plan->misses_device = r < 0 || (wish == WISH_OPENCL && plan->route.devices == 0);
    if (r < 0)
        return r;
    if (plan->route.devices == 0) {
        bool expected = wish == WISH_AUTO && survey_expects_gpu(job_broker(subject));
        const obstacle *absent = subject->spared_survey ? &not_sought : &not_probed;
        place_on_cpu(plan, plan->misses_device ? &no_device : expected ? absent : NULL);
        return 0;
    }

    for (size_t index = 0; index < plan->route.devices; index++) {
        plan->misses_device |= plan->candidates[index]->lost;
        for (size_t node = 0; node < subject->node_count; node++)
            plan->route.obstacles[index][node] =
                placement_obstacle(subject, plan->candidates[index], subject->nodes[node].module);
    }
    route_choose(&plan->route);
    plan->misses_device &= plan->route.chosen < 0;
    if (plan->route.chosen >= 0 && placement_goes_by_time(subject))
        go_by_time(plan, subject);
    return 0;
}

device *placement_device(const placement *plan, const broker *owner)
{
    return plan->route.chosen < 0 ? owner->cpu : plan->candidates[plan->route.chosen];
}
