#include "apply/chain.h"

#include <string.h>

#include "apply/settings.h"
#include "formats/clear_pixels.h"
#include "formats/handles.h"

#define TONE_MAPPER "filmicrgb"
#define ALREADY_LINEAR_REC2020 "space=rec2020,curve=1"

static const step *step_at(const chain *self, int index)
{
    return self->request->steps->pdata[index];
}

static int step_count(const chain *self)
{
    return (int)self->request->steps->len;
}

static bool is_module(const step *each, const char *name)
{
    return strcmp(each->name, name) == 0;
}

static bool has_module(const chain *self, const char *name)
{
    for (int i = 0; i < step_count(self); i++)
        if (is_module(step_at(self, i), name))
            return true;
    return false;
}

/* The first step that converts colours, or with `direction` -1 the last, if that is `name`; else NULL. */
static const step *outermost_conversion(const chain *self, int direction, const char *name)
{
    for (int i = direction > 0 ? 0 : step_count(self) - 1; i >= 0 && i < step_count(self); i += direction)
        if (is_module(step_at(self, i), "colorin") || is_module(step_at(self, i), "colorout"))
            return is_module(step_at(self, i), name) ? step_at(self, i) : NULL;
    return NULL;
}

/* How many steps there are up to the last one that takes a mosaic. Colours exist only after it. */
static int mosaic_steps(const chain *self)
{
    int count = step_count(self);
    while (count > 0 && g_strcmp0(gpc_info_text(step_at(self, count - 1)->module, "takes"), "mosaic") != 0)
        count--;
    return count;
}

static int add_feed(chain *self, const char *path, const char *kind, source_reading reading, feed **added, failure *why)
{
    int result = feed_open(self->request->client, path, kind, reading, self->notes, added, why);
    g_ptr_array_add(self->feeds, *added);
    return result;
}

int chain_open(chain *self, const request *request, const char *path, GPtrArray *notes, failure *why)
{
    *self = (chain){.request = request, .feeds = g_ptr_array_new_with_free_func(feed_free), .notes = notes};
    const step *colorin = outermost_conversion(self, 1, "colorin");
    feed *input;
    return add_feed(self, path, "picture", colorin && *colorin->parameters ? SOURCE_AS_NUMBERS : SOURCE_AS_COLOURS,
                    &input, why);
}

const source *chain_source(const chain *self)
{
    return &((const feed *)self->feeds->pdata[0])->file;
}

const char *chain_own_colorout(const chain *self)
{
    const step *colorout = outermost_conversion(self, -1, "colorout");
    return colorout ? colorout->parameters : NULL;
}

bool chain_needs_statistics(const chain *self)
{
    for (int i = 0; i < step_count(self); i++)
        if (gpc_info_flag(step_at(self, i)->module, "statistics"))
            return true;
    return false;
}

static bool takes_alpha_parameter(const step *each)
{
    AUTO_JSON *declaration = info_copy(each->module);
    return module_alpha_parameter(declaration);
}

bool chain_treats_alpha_as_colour(const chain *self)
{
    for (int i = 0; i < step_count(self); i++) {
        g_autofree char *alpha = settings_get(step_at(self, i)->parameters, "alpha");
        if (alpha && g_ascii_strcasecmp(alpha, "separate") == 0 && takes_alpha_parameter(step_at(self, i)))
            return true;
    }
    return false;
}

/* The state of chain_build(). After a failure `result` keeps it, and the functions below do nothing. */
typedef struct {
    chain *chain;
    failure *why;
    int result;
    int *received;       /* for each step so far, the node that it reads */
    int step;            /* that is being added */
    GString *parameters; /* of that step */
    GHashTable *links;   /* its further inputs that come from nodes: the node, by name */
    GPtrArray *direct;   /* its feeds that need no conversion */
} builder;

static void check(builder *self, int status)
{
    if (self->result == 0 && status < 0)
        self->result = library_fail(self->chain->request->client, chain_source(self->chain)->path, self->why);
}

/* Adds a node that reads `from`, or the node before it if that is -1. Returns its number. */
static int add_node(builder *self, const char *module, const char *parameters, int from)
{
    check(self, gpc_job_add(self->chain->job, module, parameters));
    int node = ++self->chain->nodes;
    if (from >= 0 && from != node - 1)
        check(self, gpc_job_link(self->chain->job, node, "input", from));
    return node;
}

static void append(builder *self, const char *module, const char *parameters)
{
    if (parameters)
        self->chain->last = add_node(self, module, parameters, self->chain->last);
}

/* Leads a further picture to linear Rec.2020 inside the job. Returns the last node, or 0 if it needs none. */
static int convert_feed(builder *self, feed *picture)
{
    const char *const modules[] = {"rawprepare", "demosaic_ppg", "colorin"};
    const char *const parameters[] = {picture->file.rawprepare, picture->file.demosaic, picture->file.colorin};
    int node = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        if (parameters[i])
            node = add_node(self, modules[i], parameters[i], -1);
        if (node && !picture->node) {
            picture->node = node;
            picture->name = "input";
        }
    }
    return node;
}

static void add_domain(builder *self, const cube *table)
{
    g_autoptr(GString) domain = g_string_new(NULL);
    settings_add_list(domain, "domain_min", table->low, 3);
    settings_add_list(domain, "domain_max", table->high, 3);
    g_autofree char *merged = settings_merge(self->parameters->str, domain->str);
    g_string_assign(self->parameters, merged);
}

static int prepare_input(const char *name, const char *kind, const char *path, void *data)
{
    builder *self = data;
    const step *current = step_at(self->chain, self->step);
    if (strcmp(kind, "cube") == 0) {
        if (is_module(current, "lut3d"))
            add_domain(self, g_hash_table_lookup(self->chain->request->cubes, path));
        return 0;
    }
    int reference = step_reference(path);
    if (reference > self->step)
        return fail(self->why, ERROR_BAD_PARAMETER, "%s is module %d of the chain, so %s takes @0 to @%d, not %s",
                    current->name, self->step + 1, name, self->step, path);
    if (reference >= 0) {
        g_hash_table_insert(self->links, (char *)name, GINT_TO_POINTER(self->received[reference]));
        return 0;
    }

    bool is_picture = strcmp(kind, "picture") == 0;
    feed *added;
    int result =
        add_feed(self->chain, path, kind, is_picture ? SOURCE_AS_COLOURS : SOURCE_AS_NUMBERS, &added, self->why);
    if (result < 0)
        return result;
    int converted = is_picture ? convert_feed(self, added) : 0;
    if (converted) {
        g_hash_table_insert(self->links, (char *)name, GINT_TO_POINTER(converted));
    } else {
        added->name = name;
        g_ptr_array_add(self->direct, added);
    }
    return self->result;
}

static int connect_input(const char *name, const char *kind, const char *path, void *data)
{
    builder *self = data;
    void *node;
    if (g_hash_table_lookup_extended(self->links, name, NULL, &node)) {
        check(self, gpc_job_link(self->chain->job, self->chain->last, name, GPOINTER_TO_INT(node)));
    } else if (strcmp(kind, "cube") == 0) {
        const cube *table = g_hash_table_lookup(self->chain->request->cubes, path);
        check(self, gpc_job_set_input(self->chain->job, self->chain->last, name, table->table));
    }
    return self->result;
}

/* What the file says stands in for parameters that were not given. */
static char *complete_parameters(const chain *self, const step *each)
{
    const source *file = chain_source(self);
    if (is_module(each, "rawprepare") && file->rawprepare)
        return settings_merge(each->parameters, file->rawprepare);
    if (is_module(each, "demosaic_ppg") && file->demosaic)
        return settings_merge(each->parameters, file->demosaic);
    if (file->pixels->Bands == 4 && takes_alpha_parameter(each))
        return settings_merge(each->parameters, "alpha=weighted");
    if (each == outermost_conversion(self, 1, "colorin") && !*each->parameters && !file->is_pfm)
        return g_strdup(file->colorin ? file->colorin : ALREADY_LINEAR_REC2020);
    return g_strdup(each->parameters);
}

static void append_step(builder *self, int index)
{
    const step *each = step_at(self->chain, index);
    g_autofree char *completed = complete_parameters(self->chain, each);
    g_autoptr(GString) parameters = g_string_new(completed);
    g_autoptr(GHashTable) links = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) direct = g_ptr_array_new();
    self->parameters = parameters;
    self->links = links;
    self->direct = direct;
    self->step = index;
    self->received[index] = self->chain->last;
    if (self->result == 0)
        self->result = step_visit_inputs(each, prepare_input, self);
    if (self->result < 0)
        return;
    append(self, each->name, parameters->str);
    step_visit_inputs(each, connect_input, self);
    for (guint i = 0; i < direct->len; i++)
        ((feed *)direct->pdata[i])->node = self->chain->last;
}

static void append_modules(builder *self, const char *colorout, bool for_display)
{
    const chain *built = self->chain;
    const source *file = chain_source(built);
    const step *own_colorout = outermost_conversion(built, -1, "colorout");
    bool adds_tone_mapper = file->is_raw && for_display && built->request->tone_mapper &&
                            !has_module(built, "filmicrgb") && !has_module(built, "agx");
    int index = 0;

    if (!has_module(built, "rawprepare"))
        append(self, "rawprepare", file->rawprepare);
    for (; index < mosaic_steps(built); index++)
        append_step(self, index);
    if (!has_module(built, "demosaic_ppg"))
        append(self, "demosaic_ppg", file->demosaic);
    if (!outermost_conversion(built, 1, "colorin"))
        append(self, "colorin", file->colorin);
    for (; index < step_count(built) && step_at(built, index) != own_colorout; index++)
        append_step(self, index);
    if (adds_tone_mapper)
        append(self, TONE_MAPPER, "");
    for (; index < step_count(built); index++)
        append_step(self, index);
    if (!own_colorout)
        append(self, "colorout", colorout);
}

int chain_build(chain *self, const char *device, const char *colorout, bool for_display, failure *why)
{
    g_autofree int *received = g_new(int, step_count(self));
    builder state = {.chain = self, .why = why, .received = received};
    check(&state, gpc_job_new(self->request->client, &self->job));
    if (state.result < 0)
        return state.result;
    check(&state, gpc_job_set_device(self->job, device));
    check(&state, gpc_job_set_strict(self->job, self->request->strict));
    check(&state, gpc_job_set_tile(self->job, self->request->tile));
    append_modules(&state, colorout, for_display);
    return state.result;
}

void chain_close(chain *self)
{
    g_clear_pointer(&self->job, gpc_job_free);
    g_clear_pointer(&self->feeds, g_ptr_array_unref);
}
