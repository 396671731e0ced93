#include "gpucompute/module.h"

#include "alpha.h"
#include "resample.h"

#define PARAMETERS(P)                                                                                           \
    P(NUMBER, scale, "auto", .min = 0.001, .max = 64,                                                           \
      .help = "Length of the result over that of the picture; 0.25 if no size is given")                        \
    P(NUMBER, width, "auto", .min = 1, .max = 1048576, .help = "Width of the result, in place of scale")        \
    P(NUMBER, height, "auto", .min = 1, .max = 1048576, .help = "Its height; with width, a box to fit it into") \
    P(CHOICE, filter, "lanczos", .choices = "lanczos|bicubic|bilinear",                                         \
      .help = "lanczos is the sharpest; bicubic rings less around lights, and bilinear not at all")
GPC_PARAMETERS(PARAMETERS)

enum {
    MAX_EDGE = 1 << 20
};

/* sinc(x) sinc(x / 3), with the one sine found from the other. */
static double lanczos(double x)
{
    double angle = M_PI / 3 * x, sine = sin(angle);
    return x < 1e-9 ? 1 : sine * sine * (3 - 4 * sine * sine) / (3 * angle * angle);
}

static double catmull_rom(double x)
{
    return x < 1 ? 1 + x * x * (1.5 * x - 2.5) : -0.5 * (x - 1) * (2 - x) * (2 - x);
}

static double triangle(double x)
{
    return 1 - x;
}

static const gpc_filter filters[] = {{lanczos, 3}, {catmull_rom, 2}, {triangle, 1}};

static void plan(gpc_plan *plan, const gpc_parameters *parameters, const float *statistics, gpc_picture *picture)
{
    (void)statistics;
    gpc_plane *planes = picture->plane;
    double fitting = fmin(parameters->width / planes->width, parameters->height / planes->height);
    if (!isnan(fitting) && !isnan(parameters->scale)) {
        gpc_plan_refuse(plan, "give either scale, or width and height, not both");
        return;
    }
    double scale = !isnan(fitting) ? fitting : !isnan(parameters->scale) ? parameters->scale : 0.25;
    double width = fmax(round(planes->width * scale), 1), height = fmax(round(planes->height * scale), 1);
    if (fmax(width, height) > MAX_EDGE) {
        gpc_plan_refuse(plan, "a result of %.0fx%.0f is too large; an edge may have %d pixels", width, height,
                        MAX_EDGE);
        return;
    }
    picture->scale *= scale;
    if (width == planes->width && height == planes->height)
        return;

    gpc_weigh_by_alpha(plan, picture);
    gpc_resample(plan, planes, picture->channels, (int)width, (int)height, filters[parameters->filter]);
    gpc_unweigh_by_alpha(plan, picture);
}

GPC_MODULE(.title = "resize", .summary = "Makes the picture smaller or larger, with an antialiased Lanczos filter",
           .aliases = GPC_STRINGS("scale", "finalscale", "scale into final size", "lanczos", "resample"),
           .takes = GPC_TAKES_ANY, .tolerance = {5e-4F, 5e-4F},
           .cases = GPC_STRINGS("scale=0.61", "scale=1.7", "scale=0.09", "width=50,height=40,filter=bicubic"),
           .plan = plan)
