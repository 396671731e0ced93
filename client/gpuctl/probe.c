#include "gpuctl/probe.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/text.h"
#include "gpuctl/command.h"
#include "gpuctl/phrase.h"
#include "wire/channel.h"
#include "wire/icd.h"
#include "wire/processor_time.h"
#include "wire/settings.h"

enum {
    PROBES_AT_ONCE = 8,
    OUTPUT_KEPT = 1024, /* bytes, from the end */
};

typedef struct {
    json_object *outcome; /* gets `state`, `message` and `output` if the worker does not answer */
    GPid pid;             /* 0 if it is not running */
    int socket, output;
    unsigned extensions;
    gint64 started;
    uint64_t patience_ms;
    processor_time used; /* at the last extension */
} worker;

/* Those of a private broker, so that we judge a driver as it would. */
static settings rules;

int probe_prepare(failure *why)
{
    return settings_load(&rules, MODE_PRIVATE, why);
}

G_GNUC_PRINTF(3, 4) static void give_up(worker *self, const char *state, const char *format, ...)
{
    g_autofree char *message = FORMATTED(format);
    text_make_printable(message, false);
    json_set_string(self->outcome, "state", state);
    json_set_string(self->outcome, "message", message);
}

/* A probe, or with `device` a worker that serves it. */
static worker start(json_object *outcome, const char *icd, const char *device)
{
    worker self = {outcome, .socket = -1, .output = memfd_create("driver-output", MFD_CLOEXEC),
                   .started = g_get_monotonic_time(), .patience_ms = settings_short_deadline(&rules, device ? 1 : 2)};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        give_up(&self, "failed", "cannot make a socket: %s", g_strerror(errno));
        return self;
    }
    self.socket = ends[0];
    g_autofree char *path = command_helper_path("gpucompute-opencl");
    const char *const argv[] = {path, device ? "serve" : "probe", icd, device, rules.cache_directory, NULL};
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                                          NULL, NULL, -1, -1, self.output, &ends[1], &(int){CHANNEL_WORKER_FD}, 1,
                                          &self.pid, NULL, NULL, NULL, &error))
        give_up(&self, "failed", "gpucompute's own worker does not start; reinstall it: %s", error->message);
    close(ends[1]);
    return self;
}

/* The wait status. A process that is stuck inside a kernel driver may never end, so the wait is short. */
static int end(worker *self)
{
    int status = 0;
    if (self->pid)
        kill(self->pid, SIGKILL);
    for (int tries = 0; self->pid && tries < 1000 && waitpid(self->pid, &status, WNOHANG) == 0; tries++)
        g_usleep(1000);
    self->pid = 0;
    return status;
}

static void stop(worker *self)
{
    end(self);
    char text[OUTPUT_KEPT + 1] = "";
    off_t size = lseek(self->output, 0, SEEK_END);
    if (*text_of(self->outcome, "message") && pread(self->output, text, OUTPUT_KEPT, MAX(0, size - OUTPUT_KEPT)) > 0) {
        text_make_printable(text, true);
        json_set_string(self->outcome, "output", g_strstrip(text));
    }
    close_fd(&self->socket);
    close_fd(&self->output);
}

static uint64_t deadline_ms(const worker *self)
{
    return self->patience_ms * (self->extensions + 1);
}

static bool await_message(worker *self)
{
    for (;; self->extensions++) {
        int left_ms = (int)MAX(0, (gint64)deadline_ms(self) - (g_get_monotonic_time() - self->started) / 1000);
        if (poll(&(struct pollfd){self->socket, POLLIN, 0}, 1, left_ms) > 0)
            return true;
        if (self->extensions == SILENCE_MOST_EXTENSIONS ||
            !processor_time_is_starved(processor_time_since(self->pid, self->used), self->patience_ms))
            return false;
        self->used = processor_time_of(self->pid);
    }
}

/* The next message, or NULL once the worker has crashed or hung. */
static json_object *receive(worker *self)
{
    if (!self->pid)
        return NULL;
    json_object *message = NULL;
    bool is_ready = await_message(self);
    if (is_ready && channel_receive(self->socket, &message, NULL) > 0)
        return message;
    int status = end(self);
    if (!is_ready)
        give_up(self, "hung", "the driver hung: no answer in %g s", (double)deadline_ms(self) / 1000);
    else if (WIFSIGNALED(status))
        give_up(self, "crashed", "the driver crashed: %s", g_strsignal(WTERMSIG(status)));
    else
        give_up(self, "crashed", "the driver ended the process with exit status %d", WEXITSTATUS(status));
    return NULL;
}

static void take_members(json_object *outcome, json_object *message)
{
    json_object_object_foreach (message, key, value)
        if (strcmp(key, "type") != 0 && strcmp(key, "task") != 0)
            json_set(outcome, key, json_object_get(value));
}

static void collect_devices(worker *self)
{
    json_object *devices = json_add_array(self->outcome, "devices");
    for (;;) {
        AUTO_JSON *message = receive(self);
        if (!message)
            return;
        if (has_text(message, "type", "device"))
            json_object_array_add(devices, json_object_get(json_member(message, "device", json_type_object)));
        if (has_text(message, "type", "probed")) {
            take_members(self->outcome, message);
            bool is_empty = !*text_of(message, "message");
            json_set_string(self->outcome, "state", json_length(devices) ? "ok" : is_empty ? "no-device" : "failed");
            return;
        }
    }
}

json_object *probe_drivers(void)
{
    json_object *drivers = json_object_new_array();
    g_autoptr(GPtrArray) files = icd_list();
    worker workers[PROBES_AT_ONCE];
    for (guint first = 0; first < files->len; first += PROBES_AT_ONCE) {
        guint count = MIN(PROBES_AT_ONCE, files->len - first);
        for (guint i = 0; i < count; i++) {
            json_object *driver = json_append_object(drivers);
            g_autofree char *name = g_utf8_make_valid(files->pdata[first + i], -1);
            json_set_string(driver, "icd", name);
            workers[i] = start(driver, files->pdata[first + i], NULL);
        }
        for (guint i = 0; i < count; i++) {
            collect_devices(&workers[i]);
            stop(&workers[i]);
        }
    }
    return drivers;
}

json_object *probe_device(json_object *device)
{
    AUTO_JSON *outcome = json_object_new_object();
    CLEANUP(stop) worker self = start(outcome, text_of(device, "icd"), text_of(device, "id"));
    for (;;) {
        AUTO_JSON *message = receive(&self);
        if (has_text(message, "type", "done"))
            return NULL;
        if (has_text(message, "type", "failed"))
            take_members(outcome, message);
        if (!message || has_text(message, "type", "failed"))
            return json_object_get(outcome);
        if (has_text(message, "type", "ready")) {
            AUTO_JSON *ping = channel_message("ping");
            json_set_integer(ping, "task", 1);
            channel_send(self.socket, ping, -1);
        }
    }
}

/* This session's variables that switch devices on, as lines of a unit. */
static GString *driver_settings(bool with_loaders)
{
    static const char *const prefixes[] = {"OCL_ICD_", "RUSTICL_", "LP_CL=", "HSA_", "ROC_", "POCL_DEVICES="};
    GString *settings = g_string_new(NULL);
    for (char **variable = environ; *variable; variable++)
        for (size_t i = !with_loaders; i < G_N_ELEMENTS(prefixes); i++)
            if (g_str_has_prefix(*variable, prefixes[i]))
                g_string_append_printf(settings, " `Environment=%s`", *variable);
    return settings;
}

bool probe_may_see_more(json_object *status)
{
    g_autoptr(GString) settings = driver_settings(false);
    bool misses_gpu = icd_may_have_gpu() && !find_by(list_of(status, "devices"), "kind", "gpu");
    g_autoptr(GPtrArray) files = icd_list();
    for (guint i = 0; i < files->len; i++) {
        json_object *driver = find_by(list_of(status, "drivers"), "icd", files->pdata[i]);
        if (!driver || (json_length(list_of(driver, "devices")) == 0 && (settings->len > 0 || misses_gpu)))
            return true;
    }
    return false;
}

static char *cure_for_unseen(const char *mode, json_object *device)
{
    g_autoptr(GString) settings = driver_settings(true);
    const char *systemctl = phrase_systemctl(mode);
    g_autofree char *step =
        settings->len ? g_strdup_printf("The service does not have this session's driver settings. Run `%s edit "
                                        "gpucompute`, and add under [Service]:%s.",
                                        systemctl, settings->str)
                      : g_strdup_printf("The service may lack access to the device's node in /dev or to the library in "
                                        "%s. Run `%s edit gpucompute` to add DeviceAllow= or SupplementaryGroups=.",
                                        text_of(device, "icd"), systemctl);
    return g_strdup_printf("%s Then run `%s restart gpucompute`. Until then GPUCOMPUTE_BUS=private uses the device.",
                           step, systemctl);
}

json_object *probe_unseen(json_object *drivers, json_object *status)
{
    json_object *unseen = json_object_new_array();
    FOR_EACH (driver, drivers) {
        FOR_EACH (device, list_of(driver, "devices")) {
            const char *id = text_of(device, "id");
            if (find_by(list_of(status, "devices"), "id", id) || find_by(unseen, "id", id))
                continue;
            g_autofree char *cure = cure_for_unseen(text_of(status, "mode"), device);
            g_autofree char *cause = g_strdup_printf("This session sees %s (%s), and the %s service does not.", id,
                                                     text_of(device, "name"), text_of(status, "mode"));
            json_object *entry = json_append_object(unseen);
            json_set_string(entry, "id", id);
            json_set_string(entry, "cause", cause);
            json_set_string(entry, "cure", cure);
        }
    }
    return unseen;
}
