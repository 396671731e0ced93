#include "gpuctl/run/subject.h"

#include <errno.h>

#include "formats/terminal.h"
#include "gpuctl/run/installation.h"
#include "gpuctl/run/record.h"
#include "gpuctl/tree.h"
#include "model/names.h"

json_object *subject_list_foreign(json_object *record, bool in_full)
{
    AUTO_JSON *known = record_new(), *installed = installation_list(in_full);
    json_object *sources[] = {installed, list_of(record, "modules")};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        FOR_EACH (source, sources[i]) {
            json_object *entry =
                record_entry(known, "modules", text_of(source, "program"), text_of(source, "name"), NULL);
            json_object *aliases =
                list_of(entry, "aliases") ? list_of(entry, "aliases") : json_add_array(entry, "aliases");
            json_object_object_foreach (source, key, value) {
                bool is_title = strcmp(key, "title") == 0 || strcmp(key, "english") == 0;
                if (is_title && json_object_is_type(value, json_type_string))
                    json_object_array_add(aliases, json_object_get(value));
                if (strcmp(key, "path") != 0 && strcmp(key, "english") != 0 && strcmp(key, "aliases") != 0)
                    json_set(entry, key, json_object_get(value));
            }
        }
    return json_object_get(list_of(known, "modules"));
}

static bool is_same_text(const char *one, const char *other)
{
    if (!g_utf8_validate(one, -1, NULL) || !g_utf8_validate(other, -1, NULL))
        return false;
    g_autofree char *a = g_utf8_casefold(one, -1), *b = g_utf8_casefold(other, -1);
    g_autofree char *normal_a = g_utf8_normalize(a, -1, G_NORMALIZE_ALL),
                    *normal_b = g_utf8_normalize(b, -1, G_NORMALIZE_ALL);
    return strcmp(normal_a, normal_b) == 0;
}

/* An obsolete module may have left its title to one with OpenCL code. */
static bool is_title_of_another(json_object *modules, json_object *title)
{
    FOR_EACH (module, modules)
        if (!json_flag(module, "cpu_only") && lists_text(list_of(module, "aliases"), json_object_get_string(title)))
            return true;
    return false;
}

/* The service's way of matching ignores all but ASCII, which would make titles in other scripts alike. */
static int find_foreign(json_object *modules, json_object *builds, const char *typed, json_object **found, failure *why)
{
    AUTO_JSON *by_name = json_object_new_object();
    json_object *lists[] = {builds, modules};
    *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH (entry, lists[i]) {
            json_object *candidate = json_add_object(by_name, text_of(entry, "name"));
            json_set_string(candidate, "name", text_of(entry, "name"));
            json_set(candidate, "entry", json_object_get(entry));
            json_object *aliases = json_add_array(candidate, "aliases");
            FOR_EACH (title, list_of(entry, "aliases")) {
                if (json_flag(entry, "cpu_only") && is_title_of_another(modules, title))
                    continue;
                if (g_str_is_ascii(json_object_get_string(title)))
                    json_object_array_add(aliases, json_object_get(title));
                if (!g_str_is_ascii(typed) && is_same_text(typed, json_object_get_string(title)))
                    *found = entry;
            }
        }
    if (*found || !g_str_is_ascii(typed))
        return *found ? 0 : fail(why, ERROR_UNKNOWN_MODULE, "unknown module");
    json_object *match;
    int r = names_find_module(by_name, typed, &match, why);
    *found = r < 0 ? NULL : json_object_object_get(match, "entry");
    return r;
}

/* Whether the text is a module's name or title, and not one of its aliases. */
static bool is_own_name(const gpc_info *declaration, const char *typed)
{
    AUTO_JSON *by_name = json_object_new_object();
    json_object *only = json_add_object(by_name, gpc_info_text(declaration, "name")), *match;
    json_set_string(only, "name", gpc_info_text(declaration, "name"));
    json_set_string(only, "title", gpc_info_text(declaration, "title"));
    return names_find_module(by_name, typed, &match, &(failure){0}) == 0;
}

static void take_name(subject *self, gpc_client *client, const char *name, const char *program)
{
    g_autoptr(gpc_info) declaration = NULL;
    self->name = g_strdup(name);
    self->is_ours = strcmp(name, "all") == 0 || (gpc_get_module(client, name, &declaration) == 0 &&
                                                 g_strcmp0(gpc_info_text(declaration, "name"), name) == 0);
    g_autofree char *plain = g_strcanon(g_strdup(program), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".+-", '_');
    self->argument = self->is_ours || !*plain ? g_strdup(name) : g_strconcat(plain, ":", name, NULL);
}

/* A rule may have outlived the program or module that it was made for. */
static bool take_name_of_rule(subject *self, gpc_client *client, const char *typed)
{
    g_autoptr(gpc_info) listed = NULL;
    AUTO_JSON *rules = gpc_list_rules(client, &listed) < 0 ? NULL : info_copy(listed);
    json_object *rule = find_by(rules, "module", typed);
    if (rule)
        take_name(self, client, typed, text_of(rule, "program"));
    return rule;
}

/* Our names and titles come first, then other programs', then our aliases: darktable's "white balance" is a module of
 * its own, though ours is a part of rawprepare. `*foreign` is set in any case. */
static bool choose_name(subject *self, gpc_client *client, const char *typed, json_object *record,
                        json_object **foreign)
{
    g_autoptr(gpc_info) ours = NULL;
    bool is_all = g_ascii_strcasecmp(typed, "all") == 0;
    int r = is_all ? 0 : gpc_get_module(client, typed, &ours);
    g_autofree char *complaint = g_strdup(gpc_error(client));
    bool is_settled = is_all || (r == 0 && g_str_is_ascii(typed) && is_own_name(ours, typed));
    *foreign = subject_list_foreign(record, !is_settled);

    json_object *entry = NULL;
    failure why = {0};
    if (!is_settled)
        find_foreign(*foreign, list_of(record, "builds"), typed, &entry, &why);
    if (entry && !(r == 0 && (json_flag(entry, "cpu_only") || json_flag(entry, "only_observed")))) {
        g_autofree char *name = record_rule_name(entry);
        take_name(self, client, name, text_of(entry, "program"));
    } else if (is_settled) {
        take_name(self, client, is_all ? "all" : gpc_info_text(ours, "name"), "");
    } else if (!take_name_of_rule(self, client, typed) && r == 0) {
        take_name(self, client, gpc_info_text(ours, "name"), "");
    } else if (!self->name) {
        bool has_better = r == -ENOENT && !strstr(complaint, "did you mean") && strstr(why.message, "did you mean");
        complain("%s", has_better ? why.message : complaint);
    }
    return self->name;
}

static bool has_rule_name(const json_object *entry, const char *name)
{
    g_autofree char *own = record_rule_name(entry);
    return strcmp(own, name) == 0;
}

static bool was_stopped_by(json_object *uses, const json_object *build)
{
    FOR_EACH (use, uses)
        if (has_text(use, "program", text_of(build, "program")) &&
            has_text(json_member(use, "last", json_type_object), "file", text_of(build, "name")))
            return true;
    return false;
}

bool subject_find(subject *found, gpc_client *client, const char *typed)
{
    *found = (subject){.uses = json_object_new_array(), .builds = json_object_new_array()};
    AUTO_JSON *record = record_read(), *foreign = NULL;
    if (!choose_name(found, client, typed, record, &foreign))
        return false;
    FOR_EACH (entry, foreign)
        if (has_rule_name(entry, found->name)) {
            json_object_object_del(entry, "aliases");
            json_object_array_add(found->uses, json_object_get(entry));
        }
    FOR_EACH (build, list_of(record, "builds"))
        if (has_rule_name(build, found->name) || was_stopped_by(found->uses, build))
            json_object_array_add(found->builds, json_object_get(build));
    return true;
}

void subject_clear(subject *self)
{
    g_free(self->name);
    g_free(self->argument);
    json_object_put(self->uses);
    json_object_put(self->builds);
}
