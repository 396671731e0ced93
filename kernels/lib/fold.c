#include "fold.h"

#include "vector.h"

#include "fold.cl"

enum {
    DIRECT_TAPS = 11, /* up to here, one more pass costs more than it saves */
    SUMS = GPC_ROW_SLACK / LANES < 8 ? GPC_ROW_SLACK / LANES : 8, /* in flight, to hide the latency of each */
};

FUNCTION vector vector_folded(const int operation, vector total, vector value)
{
    if (operation == FOLD_ADD)
        return total + value;
    __typeof__(value < total) better = operation == FOLD_MINIMUM ? value < total : value > total;
    return (vector)((better & (__typeof__(better))value) | (~better & (__typeof__(better))total));
}

FUNCTION void fold_vectors(PLANES, const fold_uniforms *u, const int operation, const bool vertical, int x, int y)
{
    vector totals[SUMS];
    UNROLLED_FOR (int v = 0; v < SUMS; v++)
        totals[v] = (vector){0} + fold_start(operation);
    for (int i = 0; i < 2; i++) {
        const float *row = vertical ? NULL : input_row(k, i, y) + x;
        for (int tap = 0, at = u->taps[i].first; tap < u->taps[i].count; tap++, at += u->taps[i].spacing) {
            const float *from = vertical ? input_row(k, i, y * u->step + at) + x : row + at;
            UNROLLED_FOR (int v = 0; v < SUMS; v++)
                totals[v] = vector_folded(operation, totals[v], vector_load(from + v * LANES));
        }
    }
    float *to = output_row(k, 0, y) + x;
    UNROLLED_FOR (int v = 0; v < SUMS; v++)
        vector_store(to + v * LANES, totals[v] * u->gain);
}

/* With a constant edge, the compiler turns this into shuffles. */
FUNCTION void fold_runs(PLANES, float gain, const int operation, const int edge, gpc_rect area, int y)
{
    const float *from = input_row(k, 0, y);
    float *to = output_row(k, 0, y);
    INDEPENDENT_FOR (int x = area.x0; x < area.x1; x++) {
        float total = fold_start(operation);
        for (int tap = 0; tap < edge; tap++)
            total = folded(operation, total, from[x * edge + tap]);
        to[x] = total * gain;
    }
}

FUNCTION void fold_area(PLANES, const fold_uniforms u, const int operation, const bool vertical, gpc_rect area)
{
    for (int y = area.y0; y < area.y1; y++) {
        if (vertical || u.step == 1)
            for (int x = area.x0; x < area.x1; x += SUMS * LANES)
                fold_vectors(k, &u, operation, vertical, x, y);
        else if (u.step == 2)
            fold_runs(k, u.gain, operation, 2, area, y);
        else if (u.step == 4)
            fold_runs(k, u.gain, operation, 4, area, y);
        else
            fold_runs(k, u.gain, operation, u.step, area, y);
    }
}

FUNCTION void fold_natively(PLANES, const fold_uniforms *u, const bool vertical, gpc_rect area)
{
    if (u->operation == FOLD_ADD)
        fold_area(k, *u, FOLD_ADD, vertical, area);
    else if (u->operation == FOLD_MINIMUM)
        fold_area(k, *u, FOLD_MINIMUM, vertical, area);
    else
        fold_area(k, *u, FOLD_MAXIMUM, vertical, area);
}

static void fold_rows_native(PLANES, const void *uniforms, gpc_rect area)
{
    fold_natively(k, uniforms, false, area);
}

static void fold_columns_native(PLANES, const void *uniforms, gpc_rect area)
{
    fold_natively(k, uniforms, true, area);
}

/* For one pass that ends a fold of `count` pixels. */
static fold_uniforms ending(gpc_fold fold, int count)
{
    int operation = fold == GPC_FOLD_MINIMUM ? FOLD_MINIMUM : fold == GPC_FOLD_MAXIMUM ? FOLD_MAXIMUM : FOLD_ADD;
    return (fold_uniforms){operation, .step = 1, .gain = fold == GPC_FOLD_MEAN ? 1.0F / (float)count : 1.0F};
}

static gpc_plane add_pass(gpc_plan *plan, fold_uniforms u, bool vertical, int length, gpc_plane first, gpc_plane second)
{
    gpc_pass pass = {vertical ? &fold_columns : &fold_rows, &u, .width = vertical ? first.width : length,
                     .height = vertical ? length : first.height, .reads = {gpc_at(first), gpc_at(second)}};
    for (int i = 0; i < 2; i++) {
        fold_taps taps = u.taps[u.taps[i].count ? i : 0];
        int last = taps.first + (taps.count - 1) * taps.spacing;
        *(vertical ? &pass.reads[i].y : &pass.reads[i].x) =
            (gpc_reach){taps.first < 0 ? -taps.first : 0, last > 0 ? last : 0, u.step, u.step > 1};
    }
    gpc_plane result;
    gpc_plan_pass(plan, &pass, &result);
    return result;
}

static gpc_plane fold_line(gpc_plan *plan, gpc_fold fold, gpc_plane plane, bool vertical, int radius)
{
    if (radius <= 0)
        return plane;
    int length = vertical ? plane.height : plane.width, count = 2 * radius + 1;
    fold_uniforms u = ending(fold, count);

    /* Position p of `spans` folds the `span` pixels that end at p. It runs on until they all lie past the canvas, so
     * that its own repeated border is the right one. */
    gpc_plane spans = plane;
    int span = count > DIRECT_TAPS ? (int)sqrt(count) : 1, rest = count % span;
    if (span > 1) {
        fold_uniforms gather = {u.operation, 1, {{1 - span, span, 1}}, 1.0F};
        spans = add_pass(plan, gather, vertical, length + span - 1, plane, plane);
    }
    u.taps[0] = (fold_taps){span - 1 - radius, count / span, span};
    u.taps[1] = (fold_taps){radius + 1 - rest, rest, 1};
    return add_pass(plan, u, vertical, length, spans, rest ? plane : spans);
}

gpc_plane gpc_fold_box(gpc_plan *plan, gpc_fold fold, gpc_plane plane, int radius_x, int radius_y)
{
    return fold_line(plan, fold, fold_line(plan, fold, plane, false, radius_x), true, radius_y);
}

/* Columns first: that pass reads every pixel, and it is the one whose taps lie side by side for neighbours. */
gpc_plane gpc_fold_blocks(gpc_plan *plan, gpc_fold fold, gpc_plane plane, int edge)
{
    if (edge <= 1)
        return plane;
    fold_uniforms u = ending(fold, edge);
    u.step = edge;
    u.taps[0] = (fold_taps){0, edge, 1};
    plane = add_pass(plan, u, true, (plane.height + edge - 1) / edge, plane, plane);
    return add_pass(plan, u, false, (plane.width + edge - 1) / edge, plane, plane);
}
