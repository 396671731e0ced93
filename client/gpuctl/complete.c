#include "gpuctl/complete.h"

#include <stdio.h>
#include <string.h>

#include "formats/handles.h"
#include "formats/terminal.h"
#include "gpuctl/run/record.h"
#include "gpuctl/run/subject.h"
#include "gpuctl/tree.h"
#include "layer/switchboard.h"

/* The word being completed: `start` is settled, and `rest` is matched against the candidates. */
typedef struct {
    const char *start;
    const char *rest;
} word;

static word settle(word current, const char *rest)
{
    return (word){current.start, rest};
}

static void offer(word current, const char *candidate, const char *suffix, const char *help)
{
    if (!candidate || !g_str_has_prefix(candidate, current.rest))
        return;
    terminal_print(STYLE_PLAIN, "%.*s%s%s", (int)(current.rest - current.start), current.start, candidate, suffix);
    putchar('\t');
    terminal_print(STYLE_PLAIN, "%s", help ? help : "");
    putchar('\n');
}

static void offer_files(word current)
{
    printf(":files\t%.*s\n", (int)(current.rest - current.start), current.start);
}

/* From each object of `list`, its `key` with its `help_key`. */
static void offer_each(word current, const gpc_info *list, const char *key, const char *suffix, const char *help_key)
{
    for (size_t i = 0; i < gpc_info_length(list); i++) {
        const gpc_info *item = gpc_info_at(list, i);
        offer(current, gpc_info_text(item, key), suffix, gpc_info_text(item, help_key));
    }
}

static const gpc_info *find_named(const gpc_info *list, const char *name)
{
    for (size_t i = 0; i < gpc_info_length(list); i++) {
        if (g_strcmp0(gpc_info_text(gpc_info_at(list, i), "name"), name) == 0)
            return gpc_info_at(list, i);
    }
    return NULL;
}

static void offer_modules(word current, bool also_foreign)
{
    g_autoptr(gpc_client) client = NULL;
    g_autoptr(gpc_info) modules = NULL;
    if (gpc_connect(&client) >= 0 && gpc_list_modules(client, &modules) >= 0)
        offer_each(current, modules, "name", "", "summary");
    AUTO_JSON *record = record_read(), *foreign = also_foreign ? subject_list_foreign(record, false) : NULL;
    FOR_EACH (module, foreign)
        if (!find_named(modules, switchboard_rule_name(text_of(module, "name"))))
            offer(current, text_of(module, "name"), "", text_of(module, "program"));
}

/* What follows `run`: a program on the path, and then its files. */
static void offer_command_line(word current, char **words)
{
    words += g_str_equal(words[0], "--") && words[1];
    if (words[1] || strchr(current.rest, '/')) {
        offer_files(current);
        return;
    }
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", 0);
    for (char **folder = folders; *folder; folder++) {
        g_autoptr(GDir) programs = g_dir_open(*folder, 0, NULL);
        for (const char *name; programs && (name = g_dir_read_name(programs));)
            offer(current, name, "", NULL);
    }
}

static void offer_devices(word current)
{
    offer(current, "auto", "", "The service's choice");
    offer(current, "opencl", "", "Any OpenCL device");
    g_autoptr(gpc_client) client = NULL;
    g_autoptr(gpc_info) devices = NULL;
    if (gpc_connect(&client) >= 0 && gpc_list_devices(client, &devices) >= 0)
        offer_each(current, devices, "id", "", "name");
}

/* MODULE[:KEY=VALUE,...] */
static void offer_step(word current)
{
    const char *colon = strchr(current.rest, ':');
    if (!colon) {
        offer_modules(current, false);
        return;
    }
    g_autofree char *name = g_strndup(current.rest, (size_t)(colon - current.rest));
    g_autoptr(gpc_client) client = NULL;
    g_autoptr(gpc_info) module = NULL;
    if (gpc_connect(&client) < 0 || gpc_get_module(client, name, &module) < 0)
        return;
    const gpc_info *parameters = gpc_info_get(module, "parameters"), *inputs = gpc_info_get(module, "inputs");

    const char *comma = strrchr(colon, ',');
    current = settle(current, (comma ? comma : colon) + 1);
    const char *equals = strchr(current.rest, '=');
    if (!equals) {
        offer_each(current, parameters, "name", "=", "help");
        offer_each(current, inputs, "name", "=", "help");
        return;
    }
    g_autofree char *key = g_strndup(current.rest, (size_t)(equals - current.rest));
    current = settle(current, equals + 1);
    if (find_named(inputs, key))
        offer_files(current);
    const gpc_info *choices = gpc_info_get(find_named(parameters, key), "choices");
    for (size_t i = 0; i < gpc_info_length(choices); i++)
        offer(current, gpc_info_text(gpc_info_at(choices, i), NULL), "", NULL);
}

/* What --help calls `placeholder`. */
static void offer_value(word current, const char *placeholder)
{
    if (strstr(placeholder, "KEY=VALUE")) {
        offer_step(current);
    } else if (strstr(placeholder, "MODULE")) {
        offer_modules(current, false);
    } else if (strcmp(placeholder, "D") == 0) {
        offer_devices(current);
    } else if (g_regex_match_simple("FILE|DIR|INPUT|OUTPUT", placeholder, 0, 0)) {
        offer_files(current);
    } else if (strchr(placeholder, '|')) {
        g_auto(GStrv) choices = g_strsplit_set(placeholder, "[|]", 0);
        for (char **choice = choices; *choice; choice++)
            offer(current, **choice ? *choice : NULL, "", NULL);
    }
}

/* The --help of `command`, or of gpuctl itself for NULL. Asking a process also covers the helper's commands. */
static char *help_of(char *command)
{
    char *argv[] = {"/proc/self/exe", command ? command : "--help", command ? "--help" : NULL, NULL};
    char *help = NULL;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &help, NULL, NULL, NULL);
    return help ? help : g_strdup("");
}

/* The groups of each match of `pattern`, as string vectors. */
static GPtrArray *matches(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch_all(match));
    return found;
}

static void offer_commands(word current)
{
    g_autofree char *help = help_of(NULL);
    g_autoptr(GPtrArray) commands = matches("^  ([a-z]+)  +(.+)", help);
    for (guint i = 0; i < commands->len; i++) {
        char **command = commands->pdata[i];
        offer(current, command[1], "", command[2]);
    }
}

static void offer_arguments(word current, char *command, const char *previous)
{
    enum {
        SHORT_NAME = 1,
        LONG_NAME,
        PLACEHOLDER,
        HELP,
    };
    g_autofree char *help = help_of(command);
    g_autoptr(GPtrArray) options = matches("^  (?:(-\\w),|   ) (--[\\w-]+) ?(\\S*)\\s+(.+)", help);
    const char *equals = g_str_has_prefix(current.rest, "--") ? strchr(current.rest, '=') : NULL;
    g_autofree char *given = equals ? g_strndup(current.rest, (size_t)(equals - current.rest)) : g_strdup(previous);
    for (guint i = 0; i < options->len; i++) {
        char **option = options->pdata[i];
        if (*option[PLACEHOLDER] && (g_str_equal(given, option[SHORT_NAME]) || g_str_equal(given, option[LONG_NAME]))) {
            offer_value(equals ? settle(current, equals + 1) : current, option[PLACEHOLDER]);
            return;
        }
    }

    g_autoptr(GPtrArray) usages = matches("\\AUsage: gpuctl \\S+ (?!\\[OPTION)(\\S+)", help);
    if (*current.rest != '-' && usages->len > 0) {
        offer_value(current, ((char **)usages->pdata[0])[1]);
        return;
    }
    for (guint i = 0; i < options->len; i++) {
        char **option = options->pdata[i];
        offer(current, option[LONG_NAME], "", option[HELP]);
    }
}

int complete_print(char **argv)
{
    guint count = g_strv_length(argv);
    const char *last = count > 1 ? argv[count - 1] : "";
    word current = {last, last};
    if (count <= 2)
        offer_commands(current);
    else if (strcmp(argv[1], "run") == 0 && !(count == 3 && *last == '-'))
        offer_command_line(current, argv + 2);
    else if (*last != '-' && count == 3 &&
             g_strv_contains((const char *[]){"disable", "enable", "why", "log", NULL}, argv[1]))
        offer_modules(current, true);
    else
        offer_arguments(current, argv[1], argv[count - 2]);
    return EXIT_SUCCESS;
}
