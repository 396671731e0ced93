/* Plans as many passes as it is told to, which no built-in module can be made to. */
#include "gpucompute/module.h"

#include "dialect.h"

#define PARAMETERS(P) P(INTEGER, passes, "1", .min = 0, .max = 1e6, .help = "How often to keep the first plane")
GPC_PARAMETERS(PARAMETERS)

static void plan(gpc_plan *plan, const gpc_parameters *parameters, const float *statistics, gpc_picture *picture)
{
    (void)statistics;
    for (int i = 0; i < parameters->passes; i++)
        gpc_plan_keep(plan, picture->plane, 1);
}

GPC_MODULE(.title = "greedy", .summary = "Changes nothing, in many passes", .takes = GPC_TAKES_ANY, .plan = plan)
