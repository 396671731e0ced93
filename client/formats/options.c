#include "formats/options.h"

#include <stdio.h>
#include <string.h>

#include "formats/terminal.h"

enum {
    HELP_COLUMN = 24,
};

/* Its options are not ours, with or without the "--". */
static bool takes_command_line(const usage *command)
{
    return command->operands && g_str_has_prefix(command->operands, "-- ");
}

static void print_option(const GOptionEntry *option)
{
    char letter[] = {'-', option->short_name, ',', '\0'};
    const char *placeholder = option->arg_description;
    int used = printf("  %-3s --%s%s%s", option->short_name ? letter : "", option->long_name, placeholder ? " " : "",
                      placeholder ? placeholder : "");
    if (used > HELP_COLUMN - 2) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", HELP_COLUMN - used, "");
    terminal_wrap(HELP_COLUMN, option->description);
}

static void print_help(const usage *command, const GOptionEntry *options, const GOptionEntry *help)
{
    printf("Usage: gpuctl %s%s%s%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", takes_command_line(command) ? "" : " [OPTION]...");
    terminal_paragraph(0, "%s.", command->summary);
    if (command->description) {
        putchar('\n');
        g_auto(GStrv) lines = g_strsplit(command->description, "\n", 0);
        for (char **line = lines; *line; line++) {
            if (**line == ' ')
                puts(*line);
            else
                terminal_wrap(0, *line);
        }
    }
    puts("\nOptions:");
    for (const GOptionEntry *option = options; option->long_name; option++)
        print_option(option);
    print_option(help);
}

int options_parse(const usage *command, const GOptionEntry *options, char **argv, char ***operands)
{
    gboolean wants_help = FALSE;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL},
        OPTION_TEXTS(G_OPTION_REMAINING, 0, operands, NULL, NULL),
        OPTION_END,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE); /* GLib's own does not wrap, and is not ASCII */
    g_option_context_set_strict_posix(context, takes_command_line(command));
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common, NULL);

    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &arguments, &error))
        return options_refuse(command, "%s", error->message);
    if (wants_help) {
        print_help(command, options, &common[0]);
        return EXIT_SUCCESS;
    }
    if (!*operands)
        *operands = g_new0(char *, 1);
    int count = (int)g_strv_length(*operands);
    if (count < command->least)
        return options_refuse(command, "%s needs %s", command->name, command->operands);
    if (count > command->most)
        return options_refuse(command, "unexpected argument '%s'", (*operands)[command->most]);
    return OPTIONS_PROCEED;
}

int options_refuse(const usage *command, const char *format, ...)
{
    g_autofree char *message = FORMATTED(format);
    complain("%s", message);
    fprintf(stderr, "Try 'gpuctl %s --help'.\n", command->name);
    return EXIT_USAGE;
}

int options_number(const usage *command, const char *option, const char *text, int least, int most, int *number)
{
    gint64 value = *number;
    if (text && !g_ascii_string_to_signed(text, 10, least, most, &value, NULL))
        return options_refuse(command, "%s takes a whole number from %d to %d, not '%s'", option, least, most, text);
    *number = (int)value;
    return OPTIONS_PROCEED;
}
