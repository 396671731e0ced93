#include "model/route.h"

#include <string.h>

static bool is_passable(const route *plan, const obstacle *found)
{
    return !found->reason || (plan->waits && found->pending);
}

static const obstacle *first_obstacle(const route *plan, size_t node)
{
    if (plan->obstacles[0][node].reason)
        return &plan->obstacles[0][node];
    for (size_t other = 0; other < plan->nodes; other++) /* then it only went along with another node */
        if (plan->obstacles[0][other].reason)
            return &plan->obstacles[0][other];
    return NULL;
}

void route_choose(route *plan)
{
    plan->chosen = -1;
    size_t most = 0;
    for (size_t device = 0; device < plan->devices; device++) {
        size_t passable = 0;
        for (size_t node = 0; node < plan->nodes; node++)
            passable += is_passable(plan, &plan->obstacles[device][node]);
        if (passable > most) {
            most = passable;
            plan->chosen = (int)device;
        }
    }
    route_take(plan, plan->chosen);
}

void route_take(route *plan, int device)
{
    plan->chosen = device;
    plan->pending = false;
    for (size_t node = 0; node < plan->nodes; node++) {
        const obstacle *found = &plan->obstacles[plan->chosen < 0 ? 0 : plan->chosen][node];
        plan->on_device[node] = is_passable(plan, found);
        plan->pending |= plan->on_device[node] && found->pending;
        if (!plan->on_device[node])
            plan->blame[node] = found;
        else
            plan->blame[node] = plan->chosen == 0 || plan->any_first ? NULL : first_obstacle(plan, node);
    }
}

bool route_is_automatic(const json_object *device)
{
    return strcmp(json_string(device, "kind", "cpu"), "cpu") != 0;
}

static int rank_of(const json_object *device)
{
    if (!route_is_automatic(device))
        return 3;
    if (strcmp(json_string(device, "kind", ""), "gpu") != 0)
        return 2;
    return json_flag(device, "unified_memory");
}

int route_compare_devices(const json_object *a, const json_object *b)
{
    if (rank_of(a) != rank_of(b))
        return rank_of(a) - rank_of(b);
    int64_t memory_a = json_integer(a, "memory", 0), memory_b = json_integer(b, "memory", 0);
    if (memory_a != memory_b)
        return memory_a > memory_b ? -1 : 1;
    return strcmp(json_string(a, "id", ""), json_string(b, "id", ""));
}
