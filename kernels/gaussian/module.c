#include "gpucompute/module.h"

#include "alpha.h"
#include "convolve.h"

#define PARAMETERS(P)                                                                     \
    P(PIXELS, sigma, "4", .min = 0, .max = 250, .help = "Standard deviation of the blur") \
    GPC_ALPHA_PARAMETER(P)
GPC_PARAMETERS(PARAMETERS)

static void plan(gpc_plan *plan, const gpc_parameters *parameters, const float *statistics, gpc_picture *picture)
{
    (void)statistics;
    if (parameters->alpha)
        gpc_weigh_by_alpha(plan, picture);
    for (int c = 0; c < picture->channels; c++)
        picture->plane[c] = gpc_gaussian_blur(plan, picture->plane[c], parameters->sigma);
    if (parameters->alpha)
        gpc_unweigh_by_alpha(plan, picture);
}

GPC_MODULE(.title = "gaussian blur", .summary = "Blurs every channel, alpha too", .aliases = GPC_STRINGS("blur"),
           .takes = GPC_TAKES_ANY, .tolerance = {2e-4F, 1e-4F},
           .cases = GPC_STRINGS("sigma=0", "sigma=0.6", "sigma=9", "sigma=30"), .plan = plan)
