/* MODULE:KEY=VALUE,... as after -m, one a line: from the command line's parser through the worker's to a small run. */
#include "client.h"
#include "formats/step.h"
#include "inner_worker.h"

enum {
    EDGE = 16,
};

static json_object *image_of(int buffer, int64_t width, int64_t height, const char *format)
{
    json_object *image = json_object_new_object();
    json_set_integer(image, "buffer", buffer);
    json_set_integer(image, "width", width);
    json_set_integer(image, "height", height);
    json_set_string(image, "format", format);
    return image;
}

static void describe_node(json_object *node, const step *parsed)
{
    json_set_string(node, "module", parsed->name);
    json_set_string(node, "parameters", parsed->parameters);
    json_object *given = json_add_object(node, "inputs");
    const gpc_info *declared = gpc_info_get(parsed->module, "inputs");
    for (size_t i = 0; i < gpc_info_length(declared); i++) {
        const char *name = gpc_info_text(gpc_info_at(declared, i), "name");
        bool is_cube = g_str_equal(gpc_info_text(gpc_info_at(declared, i), "kind"), "cube");
        const char *path = g_hash_table_lookup(parsed->files, name);
        if (path)
            json_set(given, name,
                     image_of(strlen(path) % 2 ? INNER_PICTURE : INNER_WILD, is_cube ? 4 : EDGE, EDGE, "rgb_f32"));
    }
}

static json_object *ask(const char *type, json_object *job)
{
    AUTO_JSON *task = json_object_new_object();
    json_set_string(task, "type", type);
    json_set(task, "job", json_object_get(job));
    return inner_worker_ask(task);
}

bool harness_try(char *text, size_t size)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 8);
    g_autoptr(GPtrArray) steps = NULL;
    failure why;
    if (steps_parse(harness_client(), lines, &steps, &why) < 0 || steps->len == 0)
        return false;

    AUTO_JSON *job = json_object_new_object();
    json_object *nodes = json_add_array(job, "nodes");
    for (guint i = 0; i < steps->len; i++)
        describe_node(json_append_object(nodes), steps->pdata[i]);
    bool mosaic = g_str_equal(gpc_info_text(((step *)steps->pdata[0])->module, "takes"), "mosaic");
    json_set(job, "input",
             image_of(size % 2 ? INNER_PICTURE : INNER_WILD, EDGE, EDGE, mosaic ? "gray_f32" : "rgba_f32"));
    AUTO_JSON *measured = ask("measure", job);
    if (!measured || json_string(measured, "error", NULL))
        return false;

    json_object *tile = image_of(INNER_OUTPUT, MIN(json_integer(measured, "canvas_width", 0), EDGE),
                                 MIN(json_integer(measured, "canvas_height", 0), EDGE), "rgba_f32");
    json_set_integer(tile, "x", 0);
    json_set(job, "output", tile);
    AUTO_JSON *ran = ask("run", job);
    const char *error = json_string(ran, "error", "");
    EXPECT(g_strv_contains((const char *[]){"", "Cancelled", "LimitExceeded", "OutOfMemory", NULL}, error));
    return true;
}
