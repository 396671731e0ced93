#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <uv.h>

#include "harness.h"
#include "wire/channel.h"

#define MODULE(name) "{'type':'module','module':{'name':'" name "','hash':'1','title':'The " name "'}}\t"
#define GPU "{'id':'gpu-0','name':'GPU','kind':'gpu','driver':'1.0','fingerprint':'f1','build_options':'','memory':9}"

enum {
    NO_REAL_PID = 1 << 23, /* and above */
};

typedef struct {
    uv_process_t *process;
    const char *role;
    int socket;
    bool greeted;
    int signal; /* that has ended it */
} stand_in;

static GQueue living, script_lines;

int __wrap_uv_spawn(uv_loop_t *loop, uv_process_t *process, const uv_process_options_t *options)
{
    static int spawned;
    uv_idle_init(loop, (uv_idle_t *)process); /* a handle that the broker can close */
    process->pid = NO_REAL_PID + spawned++ % NO_REAL_PID;
    process->exit_cb = options->exit_cb;
    stand_in added = {
        .process = process,
        .role = g_str_has_suffix(options->file, "cpu") ? "cpu" : g_intern_string(options->args[1]),
        .socket = fcntl(options->stdio[CHANNEL_WORKER_FD].data.fd, F_DUPFD_CLOEXEC, 0),
    };
    fcntl(added.socket, F_SETFL, O_NONBLOCK);
    g_queue_push_tail(&living, g_memdup2(&added, sizeof added));
    return 0;
}

int __wrap_kill(pid_t pid, int number)
{
    for (GList *link = living.head; link; link = link->next)
        if (((stand_in *)link->data)->process->pid == abs(pid))
            ((stand_in *)link->data)->signal = number;
    return 0;
}

static const char *sound_answer(const stand_in *self, const char *occasion)
{
    if (g_str_equal(occasion, "measure"))
        return "{'type':'done','task':$,'cut':{'canvas_width':8,'canvas_height':8,'width':8,'height':8}}";
    if (!g_str_equal(occasion, "start"))
        return "{'type':'done','task':$}";
    if (g_str_equal(self->role, "cpu"))
        return MODULE("exposure") MODULE("blendop") "{'type':'ready','device':{'id':'cpu','memory':1000000000}}";
    if (g_str_equal(self->role, "probe"))
        return "{'type':'device','device':" GPU "}\t{'type':'probed'}";
    return "{'type':'ready','device':" GPU "}";
}

static const char *answer_on(const stand_in *self, const char *occasion)
{
    g_autofree char *start = g_strconcat(self->role, "/", occasion, "\t", NULL);
    for (GList *link = script_lines.head; link; link = link->next) {
        const char *line = link->data;
        if (g_str_has_prefix(line, start)) {
            g_queue_delete_link(&script_lines, link);
            return line + strlen(start);
        }
    }
    return sound_answer(self, occasion);
}

static void speak(stand_in *self, const char *occasion, const char *task)
{
    g_autoptr(GString) answer = g_string_new(answer_on(self, occasion));
    g_string_replace(answer, "$", task, 0);
    for (char *rest = answer->str, *message; !self->signal && (message = strsep(&rest, "\t"));) {
        if (g_str_equal(message, "exit"))
            self->signal = SIGSEGV;
        else
            send(self->socket, message, strlen(message), MSG_NOSIGNAL);
    }
}

static bool step(stand_in *self)
{
    if (!self->greeted) {
        self->greeted = true;
        speak(self, "start", "0");
        return true;
    }
    AUTO_JSON *request = NULL;
    int r = self->signal ? 0 : channel_receive(self->socket, &request, NULL);
    EXPECT(r >= 0 || r == -EAGAIN);
    if (r == 0) {
        g_queue_remove(&living, self);
        close(self->socket);
        self->process->exit_cb(self->process, 0, self->signal);
        g_free(self);
        return true;
    }
    json_object *task = json_object_object_get(request, "task");
    if (task && !g_str_equal(json_string(request, "type", ""), "cancel"))
        speak(self, json_string(request, "type", ""), json_object_get_string(task));
    return r > 0;
}

void stand_ins_begin(char *script)
{
    for (char *line; (line = strsep(&script, "\n"));)
        g_queue_push_tail(&script_lines, line);
}

bool stand_ins_step(void)
{
    bool busy = false;
    for (GList *link = living.head, *next; link; link = next) {
        next = link->next;
        busy |= step(link->data);
    }
    return busy;
}

void stand_ins_crash(void)
{
    for (GList *link = living.head; link; link = link->next)
        ((stand_in *)link->data)->signal = SIGKILL;
}

bool stand_ins_end(void)
{
    EXPECT(living.length == 0);
    bool used = script_lines.length == 0;
    g_queue_clear(&script_lines);
    return used;
}
