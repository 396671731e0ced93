#include "worker/job.h"

#include "worker/catalogue.h"
#include "worker/demand.h"
#include "worker/execute.h"
#include "worker/parameters.h"

enum {
    MAX_CUBE_EDGE = 256,
    MAX_NODE_SCALE = 64,           /* lengths in pixels grow with it */
    MAX_SHORT_CUT_BYTES = 1 << 30, /* in pictures that are kept between their analysis and their module */
};

typedef struct {
    gpc_plan *plan;
    const json_object *job;
    bool measuring;
    gpc_picture input;
    int64_t short_cut_bytes;
} planner;

static gpc_picture as_colour(gpc_picture picture)
{
    if (picture.channels == 1) {
        picture.plane[1] = picture.plane[2] = picture.plane[0];
        picture.channels = 3;
    }
    return picture;
}

static gpc_picture read_image(gpc_plan *plan, const json_object *description, int number, const char *name)
{
    image source = {.node = number, .name = name};
    if (plan->status == 0)
        plan->status = image_parse(&source, description, false, plan->work);
    return plan->status == 0 ? plan_unpack(plan, &source) : (gpc_picture){0};
}

/* `source` is an image, or the number of an earlier node. */
static gpc_picture read_source(planner *self, json_object *source, const char *name)
{
    gpc_plan *plan = self->plan;
    int number = (int)plan->nodes->len;
    if (json_object_is_type(source, json_type_object))
        return read_image(plan, source, number, name);
    int64_t earlier = json_object_is_type(source, json_type_int) ? json_object_get_int64(source) : -1;
    if (earlier < 0 || earlier >= number) {
        plan_fail(plan, ERROR_INVALID_JOB, "its input '%s' must be an image, or a node from 0 to %d", name, number - 1);
        return (gpc_picture){0};
    }
    return earlier == 0 ? self->input : plan_node(plan, (int)earlier - 1)->result;
}

static void check_input(gpc_plan *plan, const gpc_input *input, gpc_picture given, gpc_picture main)
{
    int width = given.plane->width, height = given.plane->height;
    if (input->kind == GPC_INPUT_CUBE) {
        if (width < 2 || width > MAX_CUBE_EDGE || height != width * width || given.channels < 3)
            plan_fail(plan, ERROR_INVALID_JOB, "'%s' must be an RGB table, N wide and N*N high, with N from 2 to %d",
                      input->name, MAX_CUBE_EDGE);
    } else if (width != main.plane->width || height != main.plane->height) {
        plan_fail(plan, ERROR_INVALID_JOB, "'%s' is %dx%d, and must be as large as the picture, %dx%d", input->name,
                  width, height, main.plane->width, main.plane->height);
    } else if (input->kind == GPC_INPUT_FIELD ? given.channels < 2 : given.channels == 2) {
        plan_fail(plan, ERROR_INVALID_JOB, "'%s' cannot have %d channels", input->name, given.channels);
    }
}

static void read_further_inputs(planner *self, node *current, json_object *sources, gpc_picture main)
{
    gpc_plan *plan = self->plan;
    const gpc_module *module = current->module;
    for (struct lh_entry *entry = sources ? lh_table_head(json_object_get_object(sources)) : NULL; entry;
         entry = lh_entry_next(entry))
        if (!g_str_equal(lh_entry_k(entry), "input") && !module_input(module, lh_entry_k(entry)))
            plan_fail(plan, ERROR_INVALID_JOB, "it has no input '%s'", (const char *)lh_entry_k(entry));

    for (int i = 0; i < module_input_count(module); i++) {
        const gpc_input *input = &module->inputs[i];
        json_object *source = json_object_object_get(sources, input->name);
        current->input_images[i] = json_object_is_type(source, json_type_object) ? (int)plan->images->len : -1;
        if (!source && input->required)
            plan_fail(plan, ERROR_INVALID_JOB, "it needs the input '%s' (%s)", input->name, input->help);
        if (!source)
            continue;
        gpc_picture given = read_source(self, source, input->name);
        check_input(plan, input, given, main);
        if (input->kind == GPC_INPUT_CUBE)
            gpc_plan_keep(plan, given.plane, 3); /* or every tile would unpack it again */
        current->inputs[i] = input->kind == GPC_INPUT_PICTURE ? as_colour(given) : given;
    }
}

static gpc_picture read_main_input(planner *self, const gpc_module *module, const json_object *sources)
{
    AUTO_JSON *before = json_object_new_int((int)self->plan->nodes->len - 1);
    json_object *source = json_object_object_get(sources, "input");
    gpc_picture picture = read_source(self, source ? source : before, "input");
    if (picture.scale > MAX_NODE_SCALE)
        plan_fail(self->plan, ERROR_LIMIT_EXCEEDED, "its input is enlarged %g times, and the limit is %d",
                  picture.scale, MAX_NODE_SCALE);
    if (picture.channels == 2)
        plan_fail(self->plan, ERROR_INVALID_JOB, "a picture is grey, RGB or RGBA; two channels are for fields");
    if (module->takes == GPC_TAKES_MOSAIC && picture.channels != 1)
        plan_fail(self->plan, ERROR_INVALID_JOB, "it takes a mosaic of one channel, and its input has %d",
                  picture.channels);
    return module->takes == GPC_TAKES_RGB ? as_colour(picture) : picture;
}

static bool has_spatial_pass(const gpc_plan *plan)
{
    for (int index = 0; index < plan_pass_count(plan); index++) {
        const pass *earlier = plan_pass(plan, index);
        for (const gpc_read *read = earlier->reads; read < earlier->reads + earlier->inputs; read++)
            if (earlier->kernel && !read->y.denominator && read->y.before + read->y.after > 0)
                return true;
    }
    return false;
}

static void find_statistics(planner *self, node *current, const gpc_parameters *parameters, gpc_picture *picture)
{
    gpc_plan *plan = self->plan;
    json_object *all = json_member(self->job, "statistics", json_type_array);
    if (all) {
        json_object *own = json_object_array_get_idx(all, plan->nodes->len - 1);
        bool fit = json_length(own) == (size_t)current->module->statistics;
        for (int i = 0; fit && i < current->module->statistics; i++) {
            current->statistics[i] = (float)json_object_get_double(json_object_array_get_idx(own, i));
            fit = isfinite(current->statistics[i]);
        }
        if (!fit)
            plan_fail(plan, ERROR_MISSING_STATISTICS, "the statistics come from another chain; analyse this one");
    } else if (!self->measuring) {
        /* What comes before is needed twice. Pointwise work is quicker to repeat than to store. */
        int64_t bytes = (int64_t)picture->plane->width * picture->plane->height * picture->channels * sizeof(float);
        if (has_spatial_pass(plan) && (self->short_cut_bytes += bytes) <= MAX_SHORT_CUT_BYTES)
            gpc_plan_keep(plan, picture->plane, picture->channels);
        plan->analysing = true;
        current->module->analyse(plan, parameters, *picture, current->statistics);
        plan->analysing = false;
    }
}

static int plan_next_node(planner *self, const json_object *description)
{
    gpc_plan *plan = self->plan;
    node added = {0};
    int r = task_check_cancelled(plan->work);
    if (r < 0 || (r = catalogue_find(json_string(description, "module", ""), &added.module, &plan->work->why)) < 0)
        return r;
    g_array_append_val(plan->nodes, added);
    node *current = plan_node(plan, (int)plan->nodes->len - 1);
    plan->span++;

    if (plan->nodes->len == 1)
        self->input = read_image(plan, json_member(self->job, "input", json_type_object), 0, "input");
    json_object *sources = json_member(description, "inputs", json_type_object);
    gpc_picture picture = read_main_input(self, current->module, sources);
    if (plan->status < 0)
        return plan->status;

    g_autofree gpc_parameters *parameters = g_malloc(current->module->parameters_size);
    plan->status = parameters_parse(current->module, json_string(description, "parameters", ""), picture.scale,
                                    parameters, &plan->work->why);
    read_further_inputs(self, current, sources, picture);
    if (plan->status == 0 && current->module->analyse)
        find_statistics(self, current, parameters, &picture);
    if (plan->status == 0)
        current->module->plan(plan, parameters, current->statistics, &picture);
    current->result = picture;
    return plan->status;
}

static int plan_nodes(gpc_plan *plan, const json_object *job, bool measuring)
{
    json_object *nodes = json_member(job, "nodes", json_type_array);
    if (json_length(nodes) == 0)
        return fail(&plan->work->why, ERROR_INVALID_JOB, "the job has no module");
    int64_t tile = json_integer(job, "tile", 0);
    if (tile > 0)
        plan->tile_limit = (int)MIN(tile, plan->tile_limit);

    planner self = {.plan = plan, .job = job, .measuring = measuring};
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_length(nodes); i++)
        r = plan_next_node(&self, json_object_array_get_idx(nodes, i));
    return r;
}

static gpc_picture job_result(const gpc_plan *plan)
{
    return plan_node(plan, (int)plan->nodes->len - 1)->result;
}

static int read_output(gpc_plan *plan, const json_object *description, image *output)
{
    failure *why = &plan->work->why;
    gpc_picture result = job_result(plan);
    gpc_rect canvas = {0, 0, result.plane->width, result.plane->height};
    *output = (image){.name = "output"};
    int r = image_parse(output, description, true, plan->work);
    if (r < 0)
        return r;
    bool is_tile = json_object_object_get(description, "x") || json_object_object_get(description, "y");
    if (is_tile ? !rect_contains(canvas, output->rect) : !rect_equal(canvas, output->rect))
        return fail(why, ERROR_INVALID_JOB, "the output, %dx%d at %d,%d, does not %s the result, which is %dx%d",
                    rect_width(output->rect), rect_height(output->rect), output->rect.x0, output->rect.y0,
                    is_tile ? "lie inside" : "have the size of", canvas.x1, canvas.y1);
    if (output->channels == 2 || (output->channels == 1 && result.channels > 1))
        return fail(why, ERROR_INVALID_JOB, "the result has %d channels, so the output cannot have %d", result.channels,
                    output->channels);
    return 0;
}

int job_run(gpc_plan *plan, const json_object *job)
{
    image output;
    int r = plan_nodes(plan, job, false);
    if (r < 0 || (r = read_output(plan, json_member(job, "output", json_type_object), &output)) < 0)
        return r;
    if (!output.data)
        return fail(&plan->work->why, ERROR_INVALID_JOB, "the output has no buffer");
    plan_pack(plan, output.channels > 1 ? as_colour(job_result(plan)) : job_result(plan), &output);
    return plan->status < 0 ? plan->status : execute_last_pass(plan, output.rect);
}

void job_report_times(const gpc_plan *plan)
{
    json_object *times = json_add_array(plan->work->reply, "ms");
    for (guint i = 0; i < plan->nodes->len; i++) {
        char text[32]; /* printing and parsing 17 digits would show in a small job's time */
        g_snprintf(text, sizeof text, "%llde-5", llround(1e5 * plan_node(plan, (int)i)->ms));
        json_object_array_add(times, json_object_new_double_s(plan_node(plan, (int)i)->ms, text));
    }
}

static void describe_canvas(json_object *description, gpc_picture picture)
{
    json_set_integer(description, "canvas_width", picture.plane->width);
    json_set_integer(description, "canvas_height", picture.plane->height);
    json_set_integer(description, "channels", picture.channels);
    json_set_number(description, "scale", picture.scale);
}

/* What the nodes after the first `cut` read of the last of those. */
static void describe_cut(const demand *whole, const json_object *job, int cut, json_object *description)
{
    gpc_picture picture = plan_node(whole->plan, cut - 1)->result;
    gpc_rect canvas = {0, 0, picture.plane->width, picture.plane->height}, read = {0};
    for (int channel = 0; channel < picture.channels; channel++)
        read = rect_bounds(read, rect_overlap(whole->needs[picture.plane[channel].id], canvas));
    for (int later = cut; later < (int)whole->plan->nodes->len; later++)
        if (plan_node(whole->plan, later)->module->analyse && !json_object_object_get(job, "statistics"))
            read = canvas;
    describe_canvas(description, picture);
    rect_describe(description, read);
}

int job_measure(gpc_plan *plan, const json_object *job, json_object *reply)
{
    int r = plan_nodes(plan, job, true);
    if (r < 0)
        return r;
    gpc_picture result = job_result(plan);
    pass sink = pass_collecting(result.plane, result.channels, 0);
    image output = {.rect = pass_canvas(&sink)};
    json_object *description = json_member(job, "output", json_type_object);
    if (description && (r = read_output(plan, description, &output)) < 0)
        return r;

    json_object *needs = json_add_array(reply, "needs");
    describe_canvas(reply, result);
    AUTO_DEMAND whole = demand_new(plan, NULL);
    demand_trace(&whole, &sink, output.rect);
    int64_t cut = json_integer(job, "cut", 0);
    if (cut > 0 && cut < plan->nodes->len)
        describe_cut(&whole, job, (int)cut, json_add_object(reply, "cut"));
    for (int index = 0; index < plan_pass_count(plan); index++) {
        gpc_rect area = demand_area(&whole, index);
        if (plan_pass(plan, index)->image < 0 || rect_is_empty(area))
            continue;
        const image *source = plan_image(plan, plan_pass(plan, index)->image);
        json_object *need = json_append_object(needs);
        json_set_integer(need, "node", source->node);
        json_set_string(need, "name", source->name);
        rect_describe(need, area);
    }
    return 0;
}

int job_analyse(gpc_plan *plan, const json_object *job, json_object *reply)
{
    int r = plan_nodes(plan, job, false);
    json_object *output = json_member(job, "output", json_type_object);
    if (r == 0 && output)
        r = read_output(plan, output, &(image){0});
    json_object *all = r == 0 ? json_add_array(reply, "statistics") : NULL;
    for (guint i = 0; r == 0 && i < plan->nodes->len; i++) {
        const node *each = plan_node(plan, (int)i);
        json_object *own = json_object_new_array();
        for (int k = 0; k < each->module->statistics; k++)
            json_object_array_add(own, json_object_new_double(each->statistics[k]));
        json_object_array_add(all, own);
    }
    return r;
}
