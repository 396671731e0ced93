#include "gpuctl/run/darktable_key.h"

#include "gpuctl/run/installation.h"
#include "gpuctl/tree.h"
#include "layer/darktable.h"
#include "layer/switchboard.h"

static bool is_program(char **argv, const char *name)
{
    g_autofree char *program = g_path_get_basename(argv[0]);
    return g_str_equal(program, name);
}

static void take_setting(json_object *settings, const char *line)
{
    g_auto(GStrv) parts = g_regex_split_simple("^(cldevice_v\\d+_\\w+_nocl)=([\\w, ]*)", line, G_REGEX_RAW, 0);
    if (g_strv_length(parts) > 2)
        json_set_string(settings, parts[1], g_strstrip(parts[2]));
}

json_object *darktable_key_find(char **argv)
{
    if (!is_program(argv, "darktable") && !is_program(argv, "darktable-cli"))
        return NULL;
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "darktable", NULL);
    const char *folder = usual;
    for (char **word = argv; word[1]; word++)
        folder = g_str_equal(*word, "--configdir") ? word[1] : folder;

    g_autofree char *path = g_build_filename(folder, "darktablerc", NULL), *text = NULL;
    g_auto(GStrv) lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
    AUTO_JSON *settings = json_object_new_object();
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "cldevice_"))
            take_setting(settings, *line);
    for (char **word = argv; word[1]; word++)
        if (g_str_equal(*word, "--conf"))
            take_setting(settings, word[1]);
    return json_object_object_length(settings) > 0 ? json_object_get(settings) : NULL;
}

static bool is_key_of(const char *key, json_object *device)
{
    g_autofree char *folded = darktable_fold(text_of(device, "name"), false);
    return *folded && strstr(key, folded);
}

static bool covers(json_object *rule, const char *key, json_object *devices)
{
    const char *only = json_string(rule, "device", NULL);
    if (only)
        return is_key_of(key, find_by(devices, "id", only));
    FOR_EACH (id, list_of(rule, "except"))
        if (is_key_of(key, find_by(devices, "id", json_object_get_string(id))))
            return false;
    return true;
}

static void add_module(GString *setting, const char *module, json_object *added)
{
    json_object_array_add(added, json_object_new_string(module));
    g_string_append_printf(setting, "%s%s", g_str_has_suffix(setting->str, "=") ? "" : ",", module);
}

static void add_rule(GString *setting, json_object *rule, json_object *added)
{
    if (!has_text(rule, "module", "all")) {
        add_module(setting, switchboard_module_name("darktable", text_of(rule, "module")), added);
        return;
    }
    AUTO_JSON *modules = installation_list(false);
    FOR_EACH (module, modules)
        add_module(setting, text_of(module, "name"), added);
}

char **darktable_key_pass(char **argv, json_object *settings, json_object *rules, json_object *devices,
                          json_object *added)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = argv; *word; word++)
        g_strv_builder_add(words, *word);
    bool lacks_core = is_program(argv, "darktable-cli") && !g_strv_contains((const char *const *)argv, "--core");
    json_object_object_foreach (settings, key, own) {
        g_autoptr(GString) setting = g_string_new(key);
        size_t unchanged = g_string_append(g_string_append_c(setting, '='), json_object_get_string(own))->len;
        FOR_EACH (rule, rules)
            if (covers(rule, key, devices))
                add_rule(setting, rule, added);
        if (setting->len == unchanged)
            continue;
        if (lacks_core)
            g_strv_builder_add(words, "--core");
        lacks_core = false;
        g_strv_builder_add(words, "--conf");
        g_strv_builder_add(words, setting->str);
    }
    return g_strv_builder_end(words);
}
