#include "gpucompute/module.h"

#include "alpha.h"
#include "dialect.h"
#include "remap.h"

#include "kernels.cl"

#define PARAMETERS(P)                                                                                         \
    P(CHOICE, brush, "push", .choices = "push|grow|shrink", .help = "What the round brush does")              \
    P(PIXELS, x, "auto", .min = -1e6, .max = 1e6, .help = "Column of the brush's centre; auto is the middle") \
    P(PIXELS, y, "auto", .min = -1e6, .max = 1e6, .help = "Row of the brush's centre; auto is the middle")    \
    P(PIXELS, radius, "auto", .min = 0, .max = 1e6,                                                           \
      .help = "Where the brush ends; auto is a quarter of the shorter side")                                  \
    P(PIXELS, dx, "auto", .min = -1e5, .max = 1e5,                                                            \
      .help = "Push to the right; auto is a quarter of the radius, or 0 if dy is given")                      \
    P(PIXELS, dy, "auto", .min = -1e5, .max = 1e5, .help = "Push downwards; auto is 0")                       \
    P(NUMBER, strength, "0.4", .min = 0, .max = 1, .help = "How much to grow or shrink")                      \
    GPC_ALPHA_PARAMETER(P)
GPC_PARAMETERS(PARAMETERS)

enum {
    PUSH,
    GROW,
    SHRINK
};

static double given_or(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

static bool asks_for_brush(const gpc_parameters *p)
{
    return p->brush != PUSH || !isnan(p->x) || !isnan(p->y) || !isnan(p->radius) || !isnan(p->dx) || !isnan(p->dy);
}

/* Widens `travel` by what the brush adds. */
static brush_uniforms shape_brush(const gpc_parameters *p, const gpc_picture *picture, gpc_travel travel[2])
{
    int size[2] = {picture->plane[0].width, picture->plane[0].height};
    double radius = given_or(p->radius, fmin(size[0], size[1]) / 4);
    double push[2] = {given_or(p->dx, isnan(p->dy) ? radius / 4 : 0), given_or(p->dy, 0)};
    brush_uniforms u = {0};
    if (radius < 1e-6)
        return u;

    u.inverse_radius_squared = (float)(1 / (radius * radius));
    u.spread = (float)(p->brush == GROW ? -p->strength : p->brush == SHRINK ? p->strength : 0);
    const double steepest = 0.2863; /* the peak of r (1 - r^2)^2 */
    double swell = fabsf(u.spread) * radius * steepest;
    for (int axis = 0; axis < 2; axis++) {
        /* Scaling keeps the canvas's corner in place, which is half a pixel from the first pixel's centre. */
        double centre = given_or((axis ? p->y : p->x) + picture->scale / 2, size[axis] / 2.0) - 0.5;
        u.pixel[axis] = (int)fmax(fmin(centre, 1e9), -1e9);
        u.fraction[axis] = (float)(centre - u.pixel[axis]);
        u.shift[axis] = (float)(p->brush == PUSH ? -push[axis] : 0);
        travel[axis].least += fmin(u.shift[axis], 0) - swell;
        travel[axis].most += fmax(u.shift[axis], 0) + swell;
    }
    return u;
}

static void plan(gpc_plan *plan, const gpc_parameters *parameters, const float *statistics, gpc_picture *picture)
{
    (void)statistics;
    gpc_picture field = gpc_plan_input(plan, "field");
    float peaks[2] = {0};
    if (field.channels)
        gpc_plan_peaks(plan, "field", peaks);
    gpc_travel travel[2] = {{-peaks[0], peaks[0]}, {-peaks[1], peaks[1]}};

    if (!field.channels) {
        brush_uniforms u = shape_brush(parameters, picture, travel);
        gpc_plan_pass(plan,
                      &(gpc_pass){&brush, &u, .width = picture->plane[0].width, .height = picture->plane[0].height},
                      field.plane);
    } else if (asks_for_brush(parameters)) {
        brush_uniforms u = shape_brush(parameters, picture, travel);
        gpc_plan_pointwise(plan, &brush_over_field, &u, field.plane, field.plane);
    }
    if (parameters->alpha)
        gpc_weigh_by_alpha(plan, picture);
    gpc_remap(plan, picture, field.plane, travel);
    if (parameters->alpha)
        gpc_unweigh_by_alpha(plan, picture);
}

GPC_MODULE(.title = "liquify", .summary = "Moves pixels, by a round brush or a displacement field",
           .aliases = GPC_STRINGS("warp"), .takes = GPC_TAKES_ANY,
           .inputs =
               {{"field",
                 "Output (x, y) reads from (x + dx, y + dy); replaces the default brush, and adds to one that is given",
                 .kind = GPC_INPUT_FIELD}},
           .tolerance = {2e-4F, 1e-4F},
           .cases = GPC_STRINGS("x=10,y=12.5,radius=30,dx=-9.5,dy=14", "brush=shrink,radius=90,strength=1", "radius=0"),
           .plan = plan)
