#include "model/chain.h"

#include <glib.h>

#include "base/json_each.h"
#include "model/extent.h"

static json_object *nodes_of(const json_object *job)
{
    return json_member(job, "nodes", json_type_array);
}

static json_object *item(const json_object *job, const char *key, size_t index)
{
    json_object *array = json_member(job, key, json_type_array);
    return array ? json_object_array_get_idx(array, index) : NULL;
}

static json_object *inputs_of(const json_object *job, size_t index)
{
    return json_member(item(job, "nodes", index), "inputs", json_type_object);
}

static bool is_frozen(const json_object *source)
{
    return json_object_is_type(source, json_type_int) || json_object_object_get(source, "version");
}

static bool reads_only_frozen(const json_object *inputs)
{
    if (inputs)
        JSON_EACH_VALUE (inputs, source)
            if (!is_frozen(source))
                return false;
    return true;
}

size_t chain_common_head(const json_object *job, const json_object *earlier)
{
    json_object *input = json_member(job, "input", json_type_object);
    if (!json_object_equal(input, json_member(earlier, "input", json_type_object)) ||
        !json_object_object_get(job, "statistics") != !json_object_object_get(earlier, "statistics"))
        return 0;
    size_t count = 0;
    while (count < json_length(nodes_of(job)) && reads_only_frozen(inputs_of(job, count)) &&
           json_object_equal(item(job, "nodes", count), item(earlier, "nodes", count)) &&
           json_object_equal(item(job, "statistics", count), item(earlier, "statistics", count)))
        count++;
    return count;
}

size_t chain_cut_before(const json_object *job, size_t nodes)
{
    size_t cut = MIN(nodes, json_length(nodes_of(job)) - 1);
    for (size_t index = json_length(nodes_of(job)); index-- > cut;) {
        json_object *inputs = inputs_of(job, index);
        if (inputs)
            JSON_EACH_VALUE (inputs, source) {
                int64_t read = json_object_is_type(source, json_type_int) ? json_object_get_int64(source) : 0;
                if (read > 0 && (size_t)read < cut)
                    cut = (size_t)read;
            }
    }
    return cut;
}

json_object *chain_copy(const json_object *job)
{
    json_object *copy = json_object_new_object();
    json_object_object_foreach (job, key, value)
        json_set(copy, key, json_object_get(value));
    return copy;
}

static json_object *slice(const json_object *job, size_t first, size_t end)
{
    json_object *part = chain_copy(job);
    for (const char *const *key = (const char *[]){"nodes", "statistics", NULL}; *key; key++) {
        json_object *items = json_object_object_get(job, *key) ? json_add_array(part, *key) : NULL;
        for (size_t i = first; items && i < end; i++)
            json_object_array_add(items, json_object_get(item(job, *key, i)));
    }
    return part;
}

json_object *chain_head(const json_object *job, size_t cut, json_object *between)
{
    json_object *head = slice(job, 0, cut);
    json_set(head, "output", json_object_get(between));
    return head;
}

static json_object *renumber(const json_object *job, size_t index, size_t cut)
{
    json_object *node = chain_copy(item(job, "nodes", index)), *inputs = json_add_object(node, "inputs");
    json_object_object_foreach (inputs_of(job, index), name, source) {
        int64_t read = json_object_get_int64(source);
        if (!json_object_is_type(source, json_type_int))
            json_set(inputs, name, json_object_get(source));
        else if (read == 0)
            json_set(inputs, name, json_object_get(json_member(job, "input", json_type_object)));
        else
            json_set_integer(inputs, name, MAX(read, 0) - (int64_t)cut);
    }
    return node;
}

json_object *chain_tail(const json_object *job, size_t cut, json_object *between)
{
    json_object *tail = slice(job, cut, json_length(nodes_of(job)));
    json_set(tail, "input", json_object_get(between));
    for (size_t i = 0; i < json_length(nodes_of(tail)); i++)
        if (inputs_of(tail, i))
            json_object_array_put_idx(nodes_of(tail), i, renumber(job, cut + i, cut));
    return tail;
}

json_object *chain_band(const json_object *job, int64_t first, int64_t height)
{
    json_object *band = chain_copy(job), *output = chain_copy(json_member(job, "output", json_type_object));
    extent bytes = {0};
    extent_of_image(output, "", UINT64_MAX, &bytes, &(failure){0}); /* it passed when the job was read */
    json_set_integer(output, "offset", (int64_t)bytes.offset + first * (int64_t)bytes.stride);
    json_set_integer(output, "y", json_integer(output, "y", 0) + first);
    json_set_integer(output, "height", height);
    json_set(band, "output", output);
    return band;
}
