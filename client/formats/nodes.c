#include "formats/nodes.h"

#include <stdio.h>
#include <string.h>

#include "formats/handles.h"
#include "formats/terminal.h"

void node_state_reason(json_object *node)
{
    if (node && !json_string(node, "reason", NULL))
        json_set(node, "reason", NULL);
}

json_object *nodes_from_report(const gpc_info *report)
{
    const gpc_info *listed = gpc_info_get(report, "nodes");
    json_object *nodes = listed ? info_copy(listed) : json_object_new_array();
    for (size_t i = 0; i < json_length(nodes); i++)
        node_state_reason(json_object_array_get_idx(nodes, i));
    return nodes;
}

const char *reason_meaning(const char *reason)
{
    static const char *const meanings[][2] = {
        {"rule", "switched off with gpuctl disable"},
        {"untested", "not yet tested on the device"},
        {"build-failed", "the driver cannot compile it"},
        {"wrong-pixels", "the device gave wrong pixels"},
        {"crashed", "the driver crashed"},
        {"hung", "the driver hung"},
        {"out-of-memory", "the device ran out of memory"},
        {"device-lost", "the device stopped working"},
        {"slower", "the GPU would take longer"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (strcmp(meanings[i][0], reason) == 0)
            return meanings[i][1];
    return reason;
}

static int widest(const json_object *nodes, const char *key)
{
    int width = 0;
    for (size_t i = 0; i < json_length(nodes); i++)
        width = MAX(width, (int)strlen(json_string(json_object_array_get_idx(nodes, i), key, "")));
    return width;
}

void nodes_print(const json_object *nodes, const char *prefix)
{
    int module_width = MAX(widest(nodes, "module"), 14);
    for (size_t i = 0; i < json_length(nodes); i++) {
        const json_object *node = json_object_array_get_idx(nodes, i);
        terminal_print(STYLE_PLAIN, "%s%-*s %9.2f ms  ", prefix, module_width, json_string(node, "module", ""),
                       json_number(node, "ms", 0));
        const char *reason = json_string(node, "reason", "");
        terminal_print(STYLE_PLAIN, "%s", json_string(node, "device", ""));
        if (*reason)
            terminal_print(g_str_equal(reason, "slower") ? STYLE_PLAIN : STYLE_WARNING, "  %s: %s", reason,
                           reason_meaning(reason));
        if (json_flag(node, "reused"))
            terminal_print(STYLE_PLAIN, "  (reused)");
        putchar('\n');
    }
}
