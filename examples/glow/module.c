#include "gpucompute/module.h"

#include "convolve.h"
#include "dialect.h"

#include "kernels.cl"

#define PARAMETERS(P)                                                                          \
    P(NUMBER, threshold, "0.4", .min = 0, .max = 4, .help = "Level above which light spreads") \
    P(PIXELS, sigma, "12", .min = 0, .max = 200, .help = "How far it spreads")                 \
    P(NUMBER, amount, "0.8", .min = 0, .max = 4, .help = "Share of the spread light that is added")
GPC_PARAMETERS(PARAMETERS)

static void plan(gpc_plan *plan, const gpc_parameters *parameters, const float *statistics, gpc_picture *picture)
{
    (void)statistics;
    glow_uniforms u = {(float)parameters->threshold, (float)parameters->amount};
    for (int c = 0; c < picture->channels && c < 3; c++) { /* alpha stays where it is */
        gpc_plane planes[2] = {picture->plane[c]};
        gpc_plan_pointwise(plan, &excess, &u, &planes[0], &planes[1]);
        planes[1] = gpc_gaussian_blur(plan, planes[1], parameters->sigma);
        gpc_plan_pointwise(plan, &shine, &u, planes, &picture->plane[c]);
    }
}

GPC_MODULE(.title = "highlight glow", .summary = "Spreads the light of highlights into their surroundings",
           .takes = GPC_TAKES_ANY, .tolerance = {8e-4F, 1e-4F},
           .cases = GPC_STRINGS("sigma=0", "threshold=0,sigma=2,amount=2"), .plan = plan)
