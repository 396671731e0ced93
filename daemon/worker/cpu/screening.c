#include "worker/cpu/screening.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "wire/settings.h"
#include "worker/cache.h"
#include "worker/catalogue.h"
#include "worker/cpu/declaration.h"
#include "worker/task.h"

enum {
    /* Shares of the time after which this worker itself counts as hung. */
    ALLOWANCE_SHARE = 20,
    LIMIT_SHARE = 2, /* for a child that a slow disk or a busy machine holds up */
    LOOK_MS = 5,
    /* A file that hung gets only a glance for a while, or every start of a broker would wait for it. */
    GLANCE_MS = 20,
    HANG_REMEMBERED_SECONDS = 60 * 60,
};

typedef struct {
    const module_file *file;
    pid_t child;
    int socket;
    gint64 began_us, allowance_us, limit_us;
    failure why;
} tryout;

static json_object *refusal(const module_file *file, const char *cause)
{
    json_object *message = channel_message("refused");
    json_set_string(message, "name", file->name);
    json_set_string(message, "file", file->path);
    json_set_string(message, "message", cause);
    return message;
}

/* `taken` has the built-in modules' descriptions by name, and is NULL for one of those. */
static json_object *introduce(const module_file *file, const json_object *taken)
{
    const gpc_module *module;
    failure why;
    if (catalogue_open(file, &module, &why) < 0 || (taken && declaration_check(module, taken, &why) < 0))
        return refusal(file, why.message);
    json_object *message = channel_message("module"), *description = module_describe(module);
    g_autofree char *path = g_utf8_make_valid(file->path, -1);
    json_set_string(description, "file", path);
    json_set_flag(description, "built_in", file->built_in);
    json_set(message, "module", description);
    return message;
}

static char *hang_note(const module_file *file)
{
    g_autofree char *stamp = module_file_stamp(file);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, stamp, -1);
    return g_build_filename(cache_directory(), "hung-modules", digest, NULL);
}

static bool hung_lately(const char *note)
{
    struct stat status;
    return stat(note, &status) == 0 && llabs(time(NULL) - status.st_mtime) < HANG_REMEMBERED_SECONDS;
}

static void note_outcome(const module_file *file, bool hung)
{
    g_autofree char *note = hang_note(file), *folder = g_path_get_dirname(note);
    if (!hung)
        unlink(note);
    else if (!hung_lately(note) && g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(note, "", 0, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static void start_tryout(tryout *self, const json_object *taken)
{
    int ends[2] = {-1, -1};
    self->child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (self->child == 0) {
        dup2(ends[1], CHANNEL_WORKER_FD);
        closefrom(CHANNEL_WORKER_FD + 1);
        worker_start();
        if (channel_send(CHANNEL_WORKER_FD, introduce(self->file, taken), -1) == -EMSGSIZE)
            worker_send(refusal(self->file, "its declaration is too long"));
        _exit(EXIT_SUCCESS);
    }
    if (self->child < 0)
        fail(&self->why, ERROR_FAILED, "no process could be started to try it: %s", g_strerror(errno));
    self->socket = ends[0];
    close_fd(&ends[1]);

    uint64_t hang_ms;
    settings_read_hang_ms(&hang_ms, &(failure){0});
    g_autofree char *note = hang_note(self->file);
    self->began_us = g_get_monotonic_time();
    self->allowance_us = 1000 * (gint64)(hung_lately(note) ? GLANCE_MS : hang_ms / ALLOWANCE_SHARE);
    self->limit_us = 1000 * (gint64)(hang_ms / LIMIT_SHARE);
}

/* It waits for the disk or for a processor, and has not yet computed for its allowance. */
static bool is_held_up(const tryout *self)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", self->child), *fields = NULL;
    const char *name_end = g_file_get_contents(path, &fields, NULL, NULL) ? strrchr(fields, ')') : NULL;
    clockid_t clock;
    struct timespec used;
    return name_end && name_end[2] != 'S' && clock_getcpuclockid(self->child, &clock) == 0 &&
           clock_gettime(clock, &used) == 0 && used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000 < self->allowance_us;
}

static bool answers_in_time(const tryout *self)
{
    for (bool patient = true; patient;) {
        gint64 waited_us = g_get_monotonic_time() - self->began_us;
        patient = waited_us < self->allowance_us || (waited_us < self->limit_us && is_held_up(self));
        if (poll(&(struct pollfd){self->socket, POLLIN, 0}, 1, patient ? LOOK_MS : 0) > 0)
            return true;
    }
    return false;
}

static json_object *finish_tryout(tryout *self)
{
    CLEANUP(close_fd) int socket = self->socket;
    if (self->child < 0)
        return refusal(self->file, self->why.message);

    int status = 0;
    bool hung = !answers_in_time(self);
    json_object *message = NULL;
    if (!hung)
        channel_receive(socket, &message, NULL);
    kill(self->child, SIGKILL);
    waitpid(self->child, &status, 0);
    note_outcome(self->file, hung);
    if (message)
        return message;
    if (hung)
        return refusal(self->file, "it hung while it was being loaded");
    if (!WIFSIGNALED(status))
        return refusal(self->file, "it ended the process while it was being loaded");
    fail(&self->why, ERROR_FAILED, "it crashed while it was being loaded (%s)", g_strsignal(WTERMSIG(status)));
    return refusal(self->file, self->why.message);
}

json_object *screening_introduce_modules(void)
{
    const GPtrArray *files = catalogue_files();
    json_object *messages = json_object_new_array();
    AUTO_JSON *built_in = json_object_new_object();
    for (guint i = 0; i < files->len; i++) {
        const module_file *file = files->pdata[i];
        json_object *message = file->built_in ? introduce(file, NULL) : NULL;
        json_object *description = json_member(message, "module", json_type_object);
        json_object_array_add(messages, message);
        if (description)
            json_set(built_in, file->name, json_object_get(description));
    }

    g_autofree tryout *tryouts = g_new0(tryout, files->len);
    for (guint i = 0; i < files->len; i++) {
        tryouts[i].file = files->pdata[i];
        if (!tryouts[i].file->built_in)
            start_tryout(&tryouts[i], built_in);
    }
    for (guint i = 0; i < files->len; i++)
        if (!tryouts[i].file->built_in)
            json_object_array_put_idx(messages, i, finish_tryout(&tryouts[i]));

    const GPtrArray *impostors = catalogue_impostors();
    for (guint i = 0; i < impostors->len; i++)
        json_object_array_add(messages, refusal(impostors->pdata[i], "a built-in module has that name"));
    return messages;
}
