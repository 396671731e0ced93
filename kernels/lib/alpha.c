#include "alpha.h"

#include "dialect.h"

#include "alpha.cl"

void gpc_weigh_by_alpha(gpc_plan *plan, gpc_picture *picture)
{
    if (picture->channels == 4)
        gpc_plan_pointwise(plan, &weigh, NULL, picture->plane, picture->plane);
}

void gpc_unweigh_by_alpha(gpc_plan *plan, gpc_picture *picture)
{
    if (picture->channels == 4)
        gpc_plan_pointwise(plan, &unweigh, NULL, picture->plane, picture->plane);
}
