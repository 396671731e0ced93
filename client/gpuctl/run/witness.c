#include "gpuctl/run/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/text.h"
#include "formats/terminal.h"
#include "gpuctl/run/panel.h"
#include "gpuctl/run/record.h"
#include "gpuctl/tree.h"

enum {
    SHELL_SIGNAL_BASE = 128, /* a script reports its program's signal as this plus the number */
    HUNG_SECONDS = 10,       /* a program that is stopped sooner was merely busy */
};

static void free_log(void *log)
{
    g_string_free(log, TRUE);
}

void witness_start(witness *self)
{
    *self = (witness){.news = record_new(),
                      .said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .observed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .logs = g_hash_table_new_full(NULL, NULL, NULL, free_log)};
}

void witness_end(witness *self)
{
    witness_save(self);
    json_object_put(self->news);
    json_object_put(self->rules);
    json_object_put(self->passed);
    json_object_put(self->devices);
    g_hash_table_unref(self->said);
    g_hash_table_unref(self->observed);
    g_hash_table_unref(self->logs);
}

void witness_say(witness *self, const char *format, ...)
{
    char *message = FORMATTED(format);
    if (g_hash_table_add(self->said, message))
        complain("%s", message);
}

void witness_save(witness *self)
{
    if (json_length(list_of(self->news, "modules")) + json_length(list_of(self->news, "builds")) == 0)
        return;
    failure why;
    if (record_save(self->news, &why) < 0)
        witness_say(self, "%s; `gpuctl why`, `log` and `monitor` will miss this run", why.message);
    json_object_put(self->news);
    self->news = record_new();
}

/* Its id where that is certain, and else its name. */
static const char *device_called(const witness *self, const char *name)
{
    const char *id = NULL;
    FOR_EACH (device, self->devices) {
        if (has_text(device, "name", name) && id)
            return name;
        id = has_text(device, "name", name) ? text_of(device, "id") : id;
    }
    return id ? id : name;
}

static json_object *module_entry(witness *self, const scene *where)
{
    return record_entry(self->news, "modules", where->program, where->module, NULL);
}

static json_object *build_entry(witness *self, const scene *where)
{
    return record_entry(self->news, "builds", where->program, where->module, device_called(self, where->device));
}

static json_object *note_run(witness *self, const note *heard, bool on_device, const char *reason, const char *detail)
{
    json_object *entry = module_entry(self, &heard->where), *last = json_add_object(entry, "last");
    json_set_flag(entry, "only_observed", g_hash_table_contains(self->observed, heard->where.program));
    json_set_string(last, "process", heard->where.process);
    json_set_integer(last, "pid", heard->pid);
    json_set_integer(last, "time", heard->time);
    json_set_string(last, "device", on_device ? device_called(self, heard->where.device) : "cpu");
    json_set_string(last, "backend", on_device ? "opencl" : "cpu");
    json_set_string(last, "reason", reason);
    json_set_string(last, "detail", detail);
    return last;
}

static bool has_own_setting(const witness *self, const note *heard)
{
    return self->passed && g_str_equal(heard->where.program, "darktable");
}

/* A module in darktable's own setting launches nothing, so no note of it follows. */
static void hear_module(witness *self, const note *heard)
{
    json_set_string(module_entry(self, &heard->where), "title", heard->text);
    json_set_flag(module_entry(self, &heard->where), "cpu_only", !heard->status);
    if (heard->status && has_own_setting(self, heard) && lists_text(self->passed, heard->where.module))
        note_run(self, heard, false, "rule",
                 "it was put in darktable's _nocl setting; whether it was used does not show");
}

/* The layer tells devices by their names, so a rule for one device misses one that the broker names otherwise. */
static void warn_of_unlisted_device(witness *self, const scene *where)
{
    if (find_by(self->devices, "name", where->device))
        return;
    FOR_EACH (rule, self->rules)
        if (json_string(rule, "device", NULL) &&
            (has_text(rule, "module", "all") || has_text(rule, "module", switchboard_rule_name(where->module))))
            witness_say(self,
                        "%s uses \"%s\", which `gpuctl devices` does not list, so the rule for %s on %s does not hold "
                        "there; a rule without --device would",
                        where->program, where->device, text_of(rule, "module"), text_of(rule, "device"));
}

static void hear_launch(witness *self, const note *heard)
{
    g_autofree char *detail = NULL;
    if (heard->status != 0) {
        detail = g_strdup_printf("the driver failed its launch with error %d", heard->status);
    } else if (heard->text[0]) {
        detail = has_own_setting(self, heard)
                     ? g_strdup("disabled, but its _nocl setting did not keep it off the device in this run")
                     : g_strdup_printf("disabled, but only observed: %s", heard->text);
        witness_say(self, "%s's %s is %s", heard->where.program, heard->where.module, detail);
    }
    warn_of_unlisted_device(self, &heard->where);
    note_run(self, heard, true, NULL, detail);
}

static json_object *note_failed_build(witness *self, const note *heard, bool contained, bool crashed)
{
    json_object *build = build_entry(self, &heard->where);
    json_set_integer(build, "time", heard->time);
    json_set_flag(build, "built", false);
    json_set_flag(build, "contained", contained);
    json_set_flag(build, "crashed", crashed);
    json_set_string(build, "options", heard->text);
    json_set_string(build, "log", "");
    return build;
}

static void hear_build_failure(witness *self, const note *heard)
{
    g_autofree char *name = record_rule_name(note_failed_build(self, heard, heard->status, false));
    g_hash_table_insert(self->logs, GINT_TO_POINTER(heard->pid), g_string_new(NULL));
    witness_say(self, "%s's %s does not build on %s%s; `gpuctl log %s` shows why", heard->where.program,
                heard->where.module, device_called(self, heard->where.device),
                heard->status ? ", so the modules that use it run on the CPU" : "", name);
}

static void hear_log(witness *self, const note *heard)
{
    GString *log = g_hash_table_lookup(self->logs, GINT_TO_POINTER(heard->pid));
    if (!log || log->len > SWITCHBOARD_LOG)
        return;
    g_autofree char *printable = g_strdup(g_string_append(log, heard->text)->str);
    text_make_printable(printable, true);
    json_set_string(build_entry(self, &heard->where), "log", printable);
}

void witness_hear(witness *self, const note *heard)
{
    g_autofree char *detail = NULL;
    switch (heard->kind) {
    case NOTE_MODULE:
        hear_module(self, heard);
        break;
    case NOTE_RAN:
        hear_launch(self, heard);
        break;
    case NOTE_REFUSED:
        note_run(self, heard, false, "rule", heard->text[0] ? heard->text : NULL);
        break;
    case NOTE_UNBUILT:
        detail = g_strdup_printf("%s does not build", heard->text);
        json_set_string(note_run(self, heard, false, "build-failed", detail), "file", heard->text);
        break;
    case NOTE_OBSERVING:
        if (has_own_setting(self, heard))
            break;
        g_hash_table_add(self->observed, g_strdup(heard->where.program));
        witness_say(self, "%s is only observed, and no module is kept off %s: %s", heard->where.program,
                    device_called(self, heard->where.device), heard->text);
        break;
    case NOTE_BUILT:
        json_set_flag(build_entry(self, &heard->where), "built", true);
        break;
    case NOTE_BUILD_FAILED:
        hear_build_failure(self, heard);
        break;
    case NOTE_BUILD_LOG:
        hear_log(self, heard);
        break;
    }
}

static bool was_stopped_from_outside(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGKILL || number == SIGQUIT ||
           number == SIGPIPE;
}

static void blame(witness *self, const post *left, bool hung)
{
    note death = {.pid = left->pid, .time = g_get_real_time(), .where = left->where};
    panel_tidy_scene(&death.where);
    const scene *where = &death.where;
    const char *device = device_called(self, where->device);
    g_autofree char *call = g_strndup(left->call, sizeof left->call);
    g_autofree char *how =
        hung    ? g_strdup_printf("was stopped after more than %d s in the driver's %s", HUNG_SECONDS, call)
        : *call ? g_strdup_printf("died in the driver's %s", call)
                : g_strdup("died while the driver was at work");
    if (!where->module[0]) {
        witness_say(self, "%s %s, outside any module. `gpuctl doctor` tests the driver.", where->process, how);
        return;
    }
    json_object *entry = left->building ? note_failed_build(self, &death, false, true) : module_entry(self, where);
    if (!left->building)
        note_run(self, &death, true, hung ? "hung" : "crashed", how);
    g_autofree char *name = record_rule_name(entry);
    witness_say(self, "%s %s, %s %s on %s.", where->process, how, left->building ? "building" : "in the module",
                where->module, device);
    if (left->is_refusable)
        witness_say(self, "To keep it off the GPU: `gpuctl disable %s`", name);
}

void witness_judge_end(witness *self, const switchboard *board, int status)
{
    bool stopped = was_stopped_from_outside(status);
    for (const post *left = board->posts; status != 0 && left < board->posts + SWITCHBOARD_THREADS; left++) {
        if (left->pid <= 0 || kill(left->pid, 0) == 0 || errno != ESRCH)
            continue;
        bool is_overdue = left->call[0] && g_get_monotonic_time() - left->since > HUNG_SECONDS * G_USEC_PER_SEC;
        if (stopped ? is_overdue : left->call[0] || left->outstanding)
            blame(self, left, stopped);
    }
}
