#include "gegl/operation.h"

#include "formats/clear_pixels.h"
#include "gegl/filter.h"
#include "gegl/property.h"
#include "gegl/rendering.h"

typedef struct {
    GeglOperationFilterClass parent;
    json_object *module, *parameters;
} operation_class;

typedef struct {
    GeglOperationFilter parent;
    GRecMutex lock;
    GArray *values; /* of GValue, by property */
    filter filter;
    char *last_complaint;
} operation;

#define HOLD(self) G_GNUC_UNUSED g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&((operation *)(self))->lock)

static const operation_class *class_of(void *self)
{
    return (operation_class *)G_OBJECT_GET_CLASS(self);
}

/* Properties count from 1: the module's parameters, then this. */
static guint device_property(const operation_class *class)
{
    return json_length(class->parameters) + 1;
}

static GValue *value_of(void *self, size_t property)
{
    return &g_array_index(((operation *)self)->values, GValue, property);
}

static void set_property(GObject *self, guint property, const GValue *value, GParamSpec *spec)
{
    HOLD(self);
    g_value_unset(value_of(self, property));
    g_value_copy(value, g_value_init(value_of(self, property), spec->value_type));
}

static void get_property(GObject *self, guint property, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    HOLD(self);
    g_value_copy(value_of(self, property), value);
}

/* GEGL asks about rectangles before prepare() too, so each question brings the filter up to date. */
static filter *current_filter(GeglOperation *base)
{
    const json_object *parameters = class_of(base)->parameters;
    g_autoptr(GString) settings = g_string_new(NULL);
    for (size_t i = 0; i < json_length(parameters); i++)
        property_append_setting(settings, json_object_array_get_idx(parameters, i), value_of(base, 1 + i));
    const GeglRectangle *input = gegl_operation_source_get_bounding_box(base, "input");
    filter *current = &((operation *)base)->filter;
    filter_configure(current, settings->str, property_device(value_of(base, device_property(class_of(base)))),
                     input ? *input : (GeglRectangle){0}, gegl_operation_get_source_format(base, "input"));
    return current;
}

static void prepare(GeglOperation *base)
{
    HOLD(base);
    const filter *current = current_filter(base);
    gegl_operation_set_format(base, "input", current->formats.read);
    gegl_operation_set_format(base, "output", current->formats.stored);
}

static GeglRectangle get_bounding_box(GeglOperation *base)
{
    HOLD(base);
    return current_filter(base)->result;
}

static GeglRectangle get_required_for_output(GeglOperation *base, G_GNUC_UNUSED const char *pad,
                                             const GeglRectangle *output)
{
    HOLD(base);
    return filter_required(current_filter(base), *output);
}

static GeglRectangle get_invalidated_by_change(GeglOperation *base, G_GNUC_UNUSED const char *pad,
                                               const GeglRectangle *changed)
{
    HOLD(base);
    return filter_invalidated(current_filter(base), *changed);
}

static GeglRectangle get_cached_region(GeglOperation *base, const GeglRectangle *output)
{
    HOLD(base);
    return filter_worth_computing(current_filter(base), *output);
}

/* GIMP shows the messages of GEGL's domain. */
static void complain(operation *self)
{
    g_autofree char *complaint = g_strdup_printf(
        "%s leaves the picture as it is: %s", gegl_operation_get_name(GEGL_OPERATION(self)), self->filter.why.message);
    if (g_strcmp0(complaint, self->last_complaint) != 0)
        g_log("GEGL", G_LOG_LEVEL_MESSAGE, "%s", complaint);
    g_free(self->last_complaint);
    self->last_complaint = g_steal_pointer(&complaint);
}

/* GEGL would take a failure for an empty result, which is saved as black. So the input goes through instead. */
static gboolean process(GeglOperation *base, GeglOperationContext *context, G_GNUC_UNUSED const char *pad,
                        const GeglRectangle *area, int level)
{
    HOLD(base);
    operation *self = (operation *)base;
    g_autoptr(GObject) input = gegl_operation_context_dup_object(context, "input");
    rendering work = {.filter = current_filter(base),
                      .source = gegl_operation_get_source_node(base, "input"),
                      .input = GEGL_BUFFER(input),
                      .output = gegl_operation_context_get_target(context, "output"),
                      .area = *area,
                      .level = level};
    if (rendering_run(&work) == 0) {
        g_clear_pointer(&self->last_complaint, g_free);
        return true;
    }
    complain(self);
    gegl_operation_context_take_object(context, "output", G_OBJECT(rendering_stand_in(&work)));
    return true;
}

static void finalize(GObject *base)
{
    operation *self = (operation *)base;
    filter_clear(&self->filter);
    g_array_unref(self->values);
    g_rec_mutex_clear(&self->lock);
    g_free(self->last_complaint);
    G_OBJECT_CLASS(g_type_class_peek(GEGL_TYPE_OPERATION_FILTER))->finalize(base);
}

static void init_instance(GTypeInstance *instance, void *class)
{
    operation *self = (operation *)instance;
    const operation_class *own = class;
    g_rec_mutex_init(&self->lock);
    self->values = g_array_new(false, true, sizeof(GValue));
    g_array_set_clear_func(self->values, (GDestroyNotify)g_value_unset);
    g_array_set_size(self->values, device_property(own) + 1);
    self->filter.module = own->module;
}

static void describe_class(GeglOperationClass *class, const json_object *module)
{
    g_autofree char *name = g_strdelimit(g_strconcat("gpucompute:", json_string(module, "name", ""), NULL), "_", '-');
    g_autofree char *title = g_strdup(json_string(module, "title", ""));
    title[0] = g_ascii_toupper(title[0]);
    gegl_operation_class_set_keys(class, "name", name, "title", title, "categories", "enhance", "description",
                                  json_string(module, "summary", ""), NULL);
}

static void init_class(void *class, void *module)
{
    operation_class *own = class;
    own->module = module;
    own->parameters = json_member(module, "parameters", json_type_array);

    GObjectClass *object = class;
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    for (size_t i = 0; i < json_length(own->parameters); i++)
        g_object_class_install_property(
            object, 1 + i,
            property_of_parameter(G_OBJECT_CLASS_NAME(class), json_object_array_get_idx(own->parameters, i)));
    g_object_class_install_property(object, device_property(own), property_of_device(G_OBJECT_CLASS_NAME(class)));

    GeglOperationClass *base = class;
    base->prepare = prepare;
    base->get_bounding_box = get_bounding_box;
    base->get_required_for_output = get_required_for_output;
    base->get_invalidated_by_change = get_invalidated_by_change;
    base->get_cached_region = get_cached_region;
    base->process = process;
    base->threaded = false; /* the service spreads each job over the processors */
    describe_class(base, module);
}

static bool takes_one_image(const json_object *module)
{
    json_object *inputs = json_member(module, "inputs", json_type_array);
    for (size_t i = 0; i < json_length(inputs); i++)
        if (json_flag(json_object_array_get_idx(inputs, i), "required"))
            return false;
    return true;
}

/* The operations' alpha is straight, so with the module's own default hidden colours would bleed. */
static void weigh_by_alpha(const json_object *module)
{
    json_object *parameter = module_alpha_parameter(module);
    if (parameter)
        json_set_string(parameter, "default", "weighted");
}

void operation_register(json_object *module)
{
    g_autofree char *type_name = g_strconcat("GpucomputeOperation_", json_string(module, "name", ""), NULL);
    if (!takes_one_image(module) || g_type_from_name(type_name)) /* GEGL may have found the plug-in twice */
        return;
    weigh_by_alpha(module);
    GTypeInfo info = {.class_size = sizeof(operation_class),
                      .class_init = init_class,
                      .class_data = json_object_get(module),
                      .instance_size = sizeof(operation),
                      .instance_init = init_instance};
    g_type_register_static(GEGL_TYPE_OPERATION_FILTER, type_name, &info, 0);
}
