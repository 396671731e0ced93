#include "gpuctl/phrase.h"

#include <inttypes.h>

#include "formats/nodes.h"

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

char *phrase_time(int64_t time)
{
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time);
    return local ? g_date_time_format(local, "%F %R") : g_strdup("an unknown day");
}

char *phrase_clock(int64_t time)
{
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(time);
    return local ? g_date_time_format(local, "%T") : g_strdup("");
}

char *phrase_bytes(int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    return g_strdup_printf("%.*f %s", amount < 10 && amount != (int)amount, amount, units[unit]);
}

style phrase_style(const char *state)
{
    if (strcmp(state, "ok") == 0 || strcmp(state, "done") == 0)
        return STYLE_GOOD;
    if (strcmp(state, "disabled") == 0 || strcmp(state, "degraded") == 0)
        return STYLE_WARNING;
    if (strcmp(state, "quarantined") == 0 || strcmp(state, "failed") == 0 || strcmp(state, "lost") == 0)
        return STYLE_BAD;
    return STYLE_PLAIN;
}

char *phrase_rule_devices(json_object *rule)
{
    g_autofree char *except = join_texts(list_of(rule, "except"), ", ");
    return g_strconcat(json_string(rule, "device", "all OpenCL devices"), *except ? " but " : "", except, NULL);
}

char *phrase_rule(json_object *rule)
{
    g_autofree char *when = phrase_time(json_integer(rule, "time", 0));
    const char *reason = text_of(rule, "reason");
    return g_strdup_printf("by %s on %s%s%s%s%s%s", json_string(rule, "by", "a user"), when,
                           json_flag(rule, "system") ? ", for everyone" : "",
                           json_flag(rule, "until_change") ? ", until the driver or module changes" : "",
                           *reason ? ": \"" : "", reason, *reason ? "\"" : "");
}

char *phrase_review(json_object *rule)
{
    return g_strdup_printf("%s is disabled, but %s. Now %s.", text_of(rule, "module"), text_of(rule, "review"),
                           text_of(rule, "finding"));
}

char *phrase_verdict(json_object *verdict)
{
    const char *reason = text_of(verdict, "reason");
    return g_strdup_printf("%s%s: %s", reason, has_text(verdict, "scope", "user") ? ", seen in your job" : "",
                           json_string(verdict, "message", reason_meaning(reason)));
}

char *phrase_driver_fault(json_object *driver)
{
    const char *file = text_of(driver, "icd"), *message = text_of(driver, "message");
    return strstr(message, file) ? g_strdup(message) : g_strconcat(file, ": ", message, NULL);
}

const char *phrase_systemctl(const char *mode)
{
    return strcmp(mode, "system") == 0 ? "sudo systemctl" : "systemctl --user";
}

void phrase_print_quoted(const char *text, int indent)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", 0);
    for (char **line = lines; *line; line++)
        terminal_print(STYLE_PLAIN, "%*s| %s\n", indent, "", *line);
}

void phrase_print_rule(json_object *rule, int indent)
{
    g_autofree char *devices = phrase_rule_devices(rule);
    g_autofree char *origin = phrase_rule(rule);
    terminal_paragraph(indent, "Rule: disabled on %s %s", devices, origin);
    FOR_EACH (then, list_of(rule, "drivers"))
        terminal_paragraph(indent + 2, "Driver of %s then: %s", text_of(then, "device"), text_of(then, "driver"));
    if (*text_of(rule, "review"))
        terminal_paragraph(indent + 2, "To review: %s", text_of(rule, "review"));
    terminal_paragraph(indent + 2, "Undo: `%s`", text_of(rule, "undo"));
}

void phrase_print_verdict(json_object *verdict, int indent)
{
    g_autofree char *when = phrase_time(json_integer(verdict, "time", 0));
    if (!*text_of(verdict, "reason")) {
        terminal_paragraph(indent, "Passed its test on %s, with driver %s", when, text_of(verdict, "driver"));
        return;
    }
    g_autofree char *finding = phrase_verdict(verdict);
    terminal_paragraph(indent, "Verdict: %s", finding);
    terminal_paragraph(indent + 2, "Found on %s, with driver %s", when, text_of(verdict, "driver"));
    g_autofree char *retry = phrase_time(json_integer(verdict, "retry", 0));
    if (json_integer(verdict, "retry", 0))
        terminal_paragraph(indent + 2, "It gets another try at %s.", retry);
    if (*text_of(verdict, "undo"))
        terminal_paragraph(indent + 2, "Test again: `%s`", text_of(verdict, "undo"));
}

bool phrase_has_gpu(json_object *devices)
{
    return find_by(devices, "kind", "gpu") || find_by(devices, "kind", "accelerator");
}

void phrase_print_lack_of_gpu(json_object *devices, int indent)
{
    if (!phrase_has_gpu(devices))
        terminal_paragraph(indent, "No GPU, so jobs run on cpu. If you expected one, run `gpuctl doctor`.");
}

static void add_make(table *rows, json_object *device)
{
    g_autofree char *memory = phrase_bytes(json_integer(device, "memory", 0));
    int64_t threads = json_integer(device, "threads", 0);
    if (has_text(device, "backend", "cpu"))
        table_note(rows, "native code, %" PRId64 " thread%s, %s, %s", threads, plural(threads),
                   text_of(device, "instruction_set"), memory);
    else
        table_note(rows, "%s, %s%s, %s, driver %s", text_of(device, "kind"), memory,
                   json_flag(device, "unified_memory") ? " shared" : "", text_of(device, "platform"),
                   text_of(device, "driver"));
}

void phrase_add_device(table *rows, json_object *device, bool detailed)
{
    const char *health = text_of(device, "health");
    table_row(rows);
    table_cell(rows, STYLE_PLAIN, "%s", text_of(device, "id"));
    table_cell(rows, phrase_style(health), "%s", health);
    table_cell(rows, STYLE_PLAIN, "%s", text_of(device, "name"));
    if (detailed)
        add_make(rows, device);

    int64_t jobs = json_integer(device, "jobs", 0);
    int64_t fallbacks = json_integer(device, "fallbacks", 0);
    int64_t crashes = json_integer(device, "crashes", 0);
    g_autofree char *in_use = phrase_bytes(json_integer(device, "memory_in_use", 0));
    if (has_text(device, "backend", "cpu") && (jobs || crashes))
        table_note(rows, "%" PRId64 " job%s, %" PRId64 " crash%s", jobs, plural(jobs), crashes,
                   crashes == 1 ? "" : "es");
    else if (jobs || fallbacks || crashes)
        table_note(rows, "%" PRId64 " job%s, %" PRId64 " fallback%s, %" PRId64 " crash%s, %s in use", jobs,
                   plural(jobs), fallbacks, plural(fallbacks), crashes, crashes == 1 ? "" : "es", in_use);
    g_autofree char *when = phrase_time(json_integer(device, "last_error_time", 0));
    if (*text_of(device, "last_error"))
        table_note(rows, "last error, on %s: %s", when, text_of(device, "last_error"));
}

char *phrase_refusal(json_object *refusal)
{
    return g_strdup_printf("The module %s in %s was refused: %s.", text_of(refusal, "name"), text_of(refusal, "file"),
                           text_of(refusal, "message"));
}
