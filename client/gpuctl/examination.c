#include "gpuctl/examination.h"

#include <stdio.h>

#include "base/text.h"
#include "config.h"
#include "gpuctl/evidence.h"
#include "gpuctl/machine.h"
#include "gpuctl/probe.h"

enum {
    TESTING_SECONDS = 15,
};

static const int64_t LITTLE_MEMORY = (int64_t)1 << 30;
static const int64_t SMALL_ALLOCATION = (int64_t)1 << 28;

json_object *finding_add(json_object *examination, finding_level level, const char *topic, const char *format, ...)
{
    g_autofree char *cause = FORMATTED(format);
    text_make_printable(cause, false);
    json_object *finding = json_append_object(list_of(examination, "findings"));
    json_set_string(finding, "level", level == LEVEL_FAULT ? "fault" : "note");
    json_set_string(finding, "topic", topic);
    json_set_string(finding, "cause", cause);
    json_set_integer(examination, "faults", json_integer(examination, "faults", 0) + (level == LEVEL_FAULT));
    return finding;
}

void finding_cure(json_object *finding, const char *format, ...)
{
    g_autofree char *cure = FORMATTED(format);
    text_make_printable(cure, false);
    json_set_string(finding, "cure", cure);
}

static void add_evidence(json_object *finding, const char *text)
{
    if (text && *text)
        json_set_string(finding, "evidence", text);
}

static void explain_empty_driver(json_object *examination, json_object *driver)
{
    const char *file = text_of(driver, "icd");
    const char *enabled = g_getenv("RUSTICL_ENABLE");
    json_object *finding = finding_add(examination, LEVEL_NOTE, "platform", "%s offers no %s.", file,
                                       json_length(list_of(driver, "platforms")) ? "device" : "platform");
    if (!strstr(text_of(driver, "library"), "Rusticl"))
        finding_cure(finding, "That does no harm: this driver finds no hardware of its kind.");
    else if (enabled && *enabled)
        finding_cure(finding, "RUSTICL_ENABLE=%s matches no GPU here: AMD needs radeonsi, and Intel iris.", enabled);
    else
        finding_cure(finding, "To use it, set RUSTICL_ENABLE to radeonsi (AMD) or iris (Intel).");
}

static void explain_broken_driver(json_object *examination, json_object *driver)
{
    g_autofree char *cause = phrase_driver_fault(driver);
    json_object *finding = finding_add(examination, LEVEL_FAULT, "icd", "%s", cause);
    add_evidence(finding, text_of(driver, "output"));
    if (has_text(driver, "state", "failed"))
        finding_cure(finding, "Reinstall the driver that this file belongs to. If you have removed that driver, remove "
                              "the file too. Other drivers are not affected.");
    else
        finding_cure(finding, "Update or reinstall this driver, and reboot if its kernel part was updated. gpucompute "
                              "goes on without it, but it can take other OpenCL programs down.");
}

/* Adds the driver's devices to `devices`, unless they are there already. */
static void gather_devices(json_object *examination, json_object *driver, json_object *devices)
{
    json_object *twin = NULL;
    FOR_EACH (device, list_of(driver, "devices")) {
        json_object *same = find_by(devices, "id", text_of(device, "id"));
        json_object *rival = *text_of(device, "pci") ? find_by(devices, "pci", text_of(device, "pci")) : NULL;
        if (same) {
            twin = same;
            continue;
        }
        json_object_array_add(devices, json_object_get(device));
        if (rival)
            finding_cure(finding_add(examination, LEVEL_NOTE, "conflict", "Two drivers offer the GPU at %s: %s and %s.",
                                     text_of(device, "pci"), text_of(rival, "icd"), text_of(driver, "icd")),
                         "gpucompute keeps them apart, but other programs may use that GPU twice. If they misbehave, "
                         "remove one driver.");
    }
    if (twin && g_str_has_suffix(text_of(driver, "icd"), ".icd")) /* loaders take a library only once */
        finding_cure(
            finding_add(examination, LEVEL_FAULT, "duplicate", "%s is a duplicate of %s: both offer %s.",
                        text_of(driver, "icd"), text_of(twin, "icd"), text_of(twin, "id")),
            "Remove one of the two files. gpucompute uses the first; other programs may see the device twice.");
}

static void examine_drivers(json_object *examination, json_object *devices)
{
    json_object *drivers = list_of(examination, "drivers");
    const char *folder = g_getenv("OCL_ICD_VENDORS");
    if (json_length(drivers) == 0)
        finding_add(examination, LEVEL_NOTE, "icd", "No OpenCL driver is installed: there is no .icd file in %s%s.",
                    folder && *folder ? "OCL_ICD_VENDORS=" : "", folder && *folder ? folder : "/etc/OpenCL/vendors");
    FOR_EACH (driver, drivers) {
        if (has_text(driver, "state", "ok"))
            gather_devices(examination, driver, devices);
        else if (has_text(driver, "state", "no-device"))
            explain_empty_driver(examination, driver);
        else
            explain_broken_driver(examination, driver);
    }
}

static void examine_device(json_object *examination, json_object *device)
{
    const char *id = text_of(device, "id");
    AUTO_JSON *trouble = probe_device(device);
    json_set_flag(device, "works", !trouble);
    if (has_text(trouble, "reason", "out-of-memory")) {
        finding_cure(finding_add(examination, LEVEL_FAULT, "memory",
                                 "%s (%s) lacks the memory for a trivial kernel: %s", id, text_of(device, "name"),
                                 text_of(trouble, "message")),
                     "Close other programs that use the GPU or much memory. Until then every module runs elsewhere.");
    } else if (trouble) {
        json_object *finding =
            finding_add(examination, LEVEL_FAULT, "compiler",
                        "%s (%s) fails on a trivial kernel, so the driver is at fault and not a module: %s", id,
                        text_of(device, "name"), text_of(trouble, "message"));
        add_evidence(finding, *text_of(trouble, "log") ? text_of(trouble, "log") : text_of(trouble, "output"));
        finding_cure(finding,
                     "Update or reinstall the driver of %s with its compiler, then run `gpuctl verify`. Until "
                     "then every module runs elsewhere.",
                     text_of(device, "icd"));
    }

    int64_t total = json_integer(device, "memory", 0), largest = json_integer(device, "max_allocation", 0);
    g_autofree char *total_text = phrase_bytes(total), *largest_text = phrase_bytes(largest);
    if (total < LITTLE_MEMORY || largest < SMALL_ALLOCATION)
        finding_cure(finding_add(examination, LEVEL_NOTE, "memory", "%s has little memory: %s, and %s an allocation.",
                                 id, total_text, largest_text),
                     "Nothing is needed: jobs are cut into tiles that fit, and otherwise run on the cpu.");
}

static void examine_main_memory(json_object *examination)
{
    int64_t available = json_integer(json_member(examination, "machine", json_type_object), "memory_available", -1);
    g_autofree char *amount = phrase_bytes(available);
    if (available >= 0 && available < LITTLE_MEMORY / 2)
        finding_cure(finding_add(examination, LEVEL_NOTE, "memory", "Little main memory is available: %s.", amount),
                     "Close other programs: a job on 12 megapixels in floats holds about 400 MB.");
}

static void explain_no_start(json_object *examination, const char *mode, const char *message)
{
    json_object *finding =
        finding_add(examination, LEVEL_FAULT, "service", "%c%s", g_ascii_toupper(*message), message + 1);
    if (strcmp(mode, "system") == 0 || strcmp(mode, "session") == 0)
        finding_cure(finding,
                     "See `%s status gpucompute` and `journalctl%s -u gpucompute`. With GPUCOMPUTE_BUS unset, "
                     "programs use a private broker meanwhile, and your rules still hold.",
                     phrase_systemctl(mode), strcmp(mode, "session") == 0 ? " --user" : "");
    else
        finding_cure(finding, "Check the GPUCOMPUTE_ variables in your environment, or reinstall gpucompute.");
}

static void explain_verdict(json_object *examination, gpc_client *client, json_object *verdict, json_object *devices)
{
    const char *id = text_of(verdict, "device"), *module = text_of(verdict, "module");
    json_object *device = find_by(devices, "id", id);
    if (device && !json_flag(device, "works"))
        return; /* said already, and no module is to blame */
    g_autofree char *found = phrase_verdict(verdict);
    if (!*module) {
        finding_cure(finding_add(examination, LEVEL_FAULT, "device", "The service does not use %s: %s", id, found),
                     "If you have repaired the driver since, run `gpuctl verify --device %s`.", id);
        return;
    }
    json_object *finding = finding_add(examination, LEVEL_FAULT, "module", "%s is quarantined on %s: %s%s", module, id,
                                       found, device ? ". A trivial kernel works there." : "");
    g_autofree char *log = evidence_read_text(client, module, id, "build.log");
    g_autofree char *errors = log ? evidence_first_errors(log) : NULL;
    add_evidence(finding, errors);
    finding_cure(finding,
                 "Only this module runs elsewhere, and it is tested again when the "
                 "driver changes. `gpuctl log %s` has the evidence, and `gpuctl report` prepares a bug report.",
                 module);
}

static void examine_status(json_object *examination, gpc_client *client, json_object *status, json_object *devices)
{
    const char *mode = text_of(status, "mode");
    FOR_EACH (service, list_of(status, "passed_over"))
        explain_no_start(examination, text_of(service, "mode"), text_of(service, "message"));
    if (!has_text(status, "version", GPC_VERSION))
        finding_cure(finding_add(examination, LEVEL_FAULT, "version", "The %s service is version %s, and gpuctl is %s.",
                                 mode, text_of(status, "version"), GPC_VERSION),
                     "After an upgrade, run `%s restart gpucompute`. If that does not help, there are two "
                     "installations: remove one.",
                     phrase_systemctl(mode));
    AUTO_JSON *unseen = strcmp(mode, "private") == 0 ? NULL : probe_unseen(list_of(examination, "drivers"), status);
    FOR_EACH (device, unseen)
        finding_cure(finding_add(examination, LEVEL_FAULT, "service", "%s", text_of(device, "cause")), "%s",
                     text_of(device, "cure"));
    FOR_EACH (problem, list_of(status, "problems"))
        finding_cure(finding_add(examination, LEVEL_FAULT, "state", "%s", json_object_get_string(problem)),
                     "Check with `gpuctl status` that your rules are as you want them.");
    FOR_EACH (refusal, list_of(status, "refused_modules")) {
        g_autofree char *sentence = phrase_refusal(refusal);
        finding_cure(finding_add(examination, LEVEL_FAULT, "module", "%s", sentence),
                     "Mend it, build it against this installation and install it again; or remove its files.");
    }
    FOR_EACH (verdict, list_of(status, "verdicts"))
        explain_verdict(examination, client, verdict, devices);
    FOR_EACH (rule, list_of(status, "review")) {
        g_autofree char *reminder = phrase_review(rule);
        finding_cure(finding_add(examination, LEVEL_NOTE, "review", "%s", reminder), "If the fault is gone: `%s`",
                     text_of(rule, "undo"));
    }
}

/* One line on a terminal, written over by the next. */
static void show_progress(const char *module, const char *device)
{
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        fprintf(stderr, *module ? "\r\033[KTesting %.20s on %.24s (--quick skips this)" : "\r\033[K", module, device);
}

/* Stops starting tests after TESTING_SECONDS: some drivers take minutes to compile every module. */
static void test_untested(json_object *examination, gpc_client *client, json_object *devices)
{
    g_autoptr(gpc_info) listed = NULL;
    gpc_list_modules(client, &listed);
    AUTO_JSON *modules = info_copy(listed);
    g_autoptr(GTimer) clock = g_timer_new();
    int left = 0;
    FOR_EACH (module, modules) {
        FOR_EACH (cell, list_of(module, "devices")) {
            json_object *device = find_by(devices, "id", text_of(cell, "device"));
            if (!has_text(cell, "state", "untested") || (device && !json_flag(device, "works")))
                continue;
            if (g_timer_elapsed(clock, NULL) > TESTING_SECONDS) {
                left++;
                continue;
            }
            show_progress(text_of(module, "name"), text_of(cell, "device"));
            gpc_warm_cache(client, text_of(module, "name"), text_of(cell, "device"), NULL);
        }
    }
    show_progress("", "");
    if (left)
        finding_cure(finding_add(examination, LEVEL_NOTE, "untested",
                                 "%d test%s of modules did not fit into %d seconds.", left, plural(left),
                                 TESTING_SECONDS),
                     "Each runs when its module is first used, or now with `gpuctl cache warm`.");
}

static void examine_service(json_object *examination, const invocation *call, json_object *devices, bool thorough)
{
    if (call->connected && thorough)
        test_untested(examination, call->client, devices);
    g_autoptr(gpc_info) answer = NULL;
    if (!call->connected || gpc_get_status(call->client, &answer) < 0) {
        const char *wanted = g_getenv("GPUCOMPUTE_BUS");
        explain_no_start(examination, wanted ? wanted : "", gpc_error(call->client));
        return;
    }
    json_object *status = info_copy(answer);
    json_set(examination, "status", status);
    examine_status(examination, call->client, status, devices);
}

json_object *examination_run(const invocation *call, const char *root, bool thorough)
{
    json_object *examination = json_object_new_object();
    json_set_integer(examination, "faults", 0);
    json_add_array(examination, "findings");
    json_set(examination, "machine", machine_describe(root ? root : "/"));
    failure why;
    if (probe_prepare(&why) < 0)
        finding_add(examination, LEVEL_FAULT, "installation", "A broker cannot start here: %s.", why.message);
    json_set(examination, "drivers", probe_drivers());

    AUTO_JSON *devices = json_object_new_array();
    examine_drivers(examination, devices);
    examine_hardware(examination, devices);
    FOR_EACH (device, devices)
        examine_device(examination, device);
    examine_main_memory(examination);
    examine_service(examination, call, devices, thorough);
    return examination;
}
