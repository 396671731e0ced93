#include "gpuctl/reference.h"

#include <stdio.h>

#include "base/text.h"
#include "gpuctl/phrase.h"

static void append_facts(GString *page, json_object *module)
{
    g_string_append_printf(page, "%s.", text_of(module, "summary"));
    g_autoptr(GString) others = g_string_new(NULL);
    if (!has_text(module, "title", text_of(module, "name")))
        g_string_append_printf(others, ", *%s*", text_of(module, "title"));
    FOR_EACH (alias, list_of(module, "aliases"))
        g_string_append_printf(others, ", *%s*", json_object_get_string(alias));
    if (others->len > 0)
        g_string_append_printf(page, " Also called%s.", others->str + 1);
    g_string_append(page, has_text(module, "takes", "any")   ? " Takes grey or RGB."
                          : has_text(module, "takes", "rgb") ? " Gives RGB."
                                                             : " Takes one channel.");
    g_string_append(page, json_flag(module, "statistics") ? " Tiles need statistics." : "");
    g_string_append_printf(page, " Tolerance: %.3g + %.3g × value.\n", json_number(module, "tolerance_absolute", 0),
                           json_number(module, "tolerance_relative", 0));
}

static void append_values(GString *page, json_object *parameter)
{
    g_autofree char *choices = join_texts(list_of(parameter, "choices"), "`, `");
    if (*choices) {
        g_string_append_printf(page, "`%s`", choices);
        return;
    }
    g_string_append_printf(page, "%s%.7g to %.7g%s", has_text(parameter, "type", "list") ? "a list, each " : "",
                           json_number(parameter, "min", 0), json_number(parameter, "max", 0),
                           has_text(parameter, "type", "pixels")    ? " pixels"
                           : has_text(parameter, "type", "integer") ? ", whole"
                                                                    : "");
}

static void end_row(GString *page, json_object *setting)
{
    g_autoptr(GString) help = g_string_new(text_of(setting, "help"));
    g_string_replace(help, "|", "\\|", 0);
    g_string_append_printf(page, " | %s |\n", help->str);
}

static void append_tables(GString *page, json_object *module)
{
    FOR_EACH (parameter, list_of(module, "parameters")) {
        if (parameter_index == 0)
            g_string_append(page, "\n| parameter | default | values | meaning |\n| --- | --- | --- | --- |\n");
        g_string_append_printf(page, "| `%s` | `%s` | ", text_of(parameter, "name"), text_of(parameter, "default"));
        append_values(page, parameter);
        end_row(page, parameter);
    }
    FOR_EACH (input, list_of(module, "inputs")) {
        if (input_index == 0)
            g_string_append(page, "\n| input | kind | meaning |\n| --- | --- | --- |\n");
        g_string_append_printf(page, "| `%s` | %s%s", text_of(input, "name"), text_of(input, "kind"),
                               json_flag(input, "required") ? "" : ", optional");
        end_row(page, input);
    }
}

static void append_notes(GString *page, json_object *module)
{
    g_autofree char *folder = g_path_get_dirname(text_of(module, "file"));
    g_autofree char *path = g_strdup_printf("%s/%s.md", folder, text_of(module, "name"));
    g_autofree char *notes = NULL;
    if (!g_file_get_contents(path, &notes, NULL, NULL))
        return;
    g_string_append_printf(page, "\n%s\n", g_strstrip(g_str_has_prefix(notes, "\uFEFF") ? notes + 3 : notes));
    g_string_replace(page, "\r\n", "\n", 0);
}

void reference_print(json_object *module)
{
    g_autoptr(GString) page = g_string_new(NULL);
    g_string_append_printf(page, "## %s\n\n", text_of(module, "name"));
    append_facts(page, module);
    append_tables(page, module);
    append_notes(page, module);
    text_make_printable(page->str, true);
    puts(page->str);
}
