#include <stdio.h>

#include "config.h"
#include "gpuctl/command.h"
#include "gpuctl/phrase.h"
#include "gpuctl/probe.h"
#include "gpuctl/run/account.h"

static void print_devices(json_object *status)
{
    terminal_print(STYLE_HEADING, "\nDevices\n");
    g_autoptr(table) rows = table_new(2);
    FOR_EACH (device, list_of(status, "devices"))
        phrase_add_device(rows, device, false);
    table_print(rows);
    phrase_print_lack_of_gpu(list_of(status, "devices"), 2);
}

static void print_kept_off(json_object *status)
{
    g_autoptr(table) rows = table_new(2);
    FOR_EACH (rule, list_of(status, "rules")) {
        g_autofree char *devices = phrase_rule_devices(rule);
        g_autofree char *origin = phrase_rule(rule);
        table_row(rows);
        table_cell(rows, STYLE_PLAIN, "%s", text_of(rule, "module"));
        table_cell(rows, phrase_style("disabled"), "disabled");
        table_cell(rows, STYLE_PLAIN, "on %s", devices);
        table_note(rows, "%s", origin);
    }
    FOR_EACH (verdict, list_of(status, "verdicts")) {
        g_autofree char *finding = phrase_verdict(verdict);
        table_row(rows);
        table_cell(rows, STYLE_PLAIN, "%s", json_string(verdict, "module", "every module"));
        table_cell(rows, phrase_style("quarantined"), "quarantined");
        table_cell(rows, STYLE_PLAIN, "on %s", text_of(verdict, "device"));
        table_note(rows, "%s", finding);
    }
    if (table_is_empty(rows)) {
        puts("\nNo module is disabled or quarantined.");
        return;
    }
    terminal_print(STYLE_HEADING, "\nKept off a device\n");
    table_print(rows);
    terminal_paragraph(2, "`gpuctl why MODULE` tells more, and how to undo it.");
}

static void print_review(json_object *status)
{
    FOR_EACH (rule, list_of(status, "review")) {
        if (rule_index == 0)
            terminal_print(STYLE_WARNING, "\nTo review\n");
        g_autofree char *reminder = phrase_review(rule);
        terminal_paragraph(2, "%s", reminder);
        account_print_caveat(rule);
        terminal_paragraph(6, "If the fault is gone: `%s`", text_of(rule, "undo"));
    }
}

static void print_problems(json_object *status)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (problem, list_of(status, "problems"))
        g_ptr_array_add(problems, g_strdup(json_object_get_string(problem)));
    FOR_EACH (refusal, list_of(status, "refused_modules"))
        g_ptr_array_add(problems, phrase_refusal(refusal));
    FOR_EACH (service, list_of(status, "passed_over"))
        g_ptr_array_add(problems, g_strdup(text_of(service, "message")));
    FOR_EACH (driver, list_of(status, "drivers")) {
        if (*text_of(driver, "message"))
            g_ptr_array_add(problems, phrase_driver_fault(driver));
    }
    if (!has_text(status, "version", GPC_VERSION))
        g_ptr_array_add(problems, g_strdup("The service is of another version than gpuctl " GPC_VERSION "."));
    FOR_EACH (device, list_of(status, "unseen"))
        g_ptr_array_add(problems, g_strconcat(text_of(device, "cause"), " ", text_of(device, "cure"), NULL));
    if (problems->len == 0)
        return;
    terminal_print(STYLE_BAD, "\nProblems\n");
    for (guint i = 0; i < problems->len; i++) {
        fputs("  - ", stdout);
        terminal_wrap(4, problems->pdata[i]);
    }
    terminal_paragraph(2, "`gpuctl doctor` looks for causes and cures.");
}

static void print(json_object *status)
{
    int jobs = (int)json_integer(status, "jobs", 0);
    terminal_print(STYLE_HEADING, "gpucompute %s", text_of(status, "version"));
    if (has_text(status, "mode", "private"))
        puts(", private broker (no service is in use)");
    else
        terminal_print(STYLE_PLAIN, ", %s service, %d open job%s of yours\n", text_of(status, "mode"), jobs,
                       plural(jobs));
    print_devices(status);
    print_kept_off(status);
    print_review(status);
    print_problems(status);
}

/* A service has its own user, sandbox and environment; a private broker has ours. */
static void add_unseen(json_object *status)
{
    AUTO_JSON *drivers =
        has_text(status, "mode", "private") || !probe_may_see_more(status) || probe_prepare(&(failure){0}) < 0
            ? NULL
            : probe_drivers();
    json_set(status, "unseen", probe_unseen(drivers, status));
}

static int run(invocation *call)
{
    AUTO_JSON *status = ASK(gpc_get_status, call->client);
    if (status)
        add_unseen(status);
    return command_show(call, status, print);
}

const command status_command = {
    {"status", .summary = "Show devices, what is off where and why, and what needs review",
     .description = "A rule needs review once the driver or the module that it was made for has changed."},
    .run = run,
};
