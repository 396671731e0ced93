#include "worker/task.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "worker/arrivals.h"
#include "worker/inbox.h"

enum {
    PROGRESS_INTERVAL_US = 100000,
    LINGER_US = 1000, /* a small task's answer needs a processor on its way to the client too */
    EXIT_GRACE_SECONDS = 5,
    HEAP_KEPT_BYTES = 32 << 20,
};

static struct {
    const task_handler *handlers;
    char *heap; /* where it ended at the start */
    GMutex reading;
    bool ended;
    GMutex listing;
    GCond listed; /* a task has ended or been cancelled */
    GList *running;
} server;

void worker_start(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(CHANNEL_WORKER_FD, F_SETFD, FD_CLOEXEC); /* drivers run linkers */
    /* Fresh pages for every job's rows would cost a small job more than its work. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
    mallopt(M_ARENA_MAX, 1); /* malloc_trim() gives back the top of no other */
    mallopt(M_MXFAST, 0);
    server.heap = sbrk(0);
}

static void give_back_memory(void)
{
    /* Where planes asked for huge pages, the kernel would fill the gaps in again. */
    char *start = server.heap + -(uintptr_t)server.heap % (uintptr_t)getpagesize(), *end = sbrk(0);
    if (end > start)
        madvise(start, (size_t)(end - start), MADV_NOHUGEPAGE);
    malloc_trim(0);
}

void worker_send(json_object *message)
{
    channel_send(CHANNEL_WORKER_FD, message, -1); /* if the broker has gone, the reader notices */
    json_object_put(message);
}

void task_answer(task *self, int result)
{
    json_set_string(self->reply, "type", result < 0 ? "failed" : "done");
    if (self->request)
        json_set_integer(self->reply, "task", self->id);
    if (result < 0) {
        json_set_string(self->reply, "message", self->why.message);
        json_set_string(self->reply, self->reason ? "reason" : "error",
                        self->reason ? reason_name(self->reason) : error_kind_name(self->why.kind));
    }
    worker_send(g_steal_pointer(&self->reply));
}

const buffer *task_buffer(const task *self, int64_t id)
{
    for (guint i = 0; i < self->buffers->len; i++) {
        const buffer *held = self->buffers->pdata[i];
        if (held->id == id)
            return held;
    }
    return NULL;
}

void task_progress(task *self, double fraction)
{
    gint64 now = g_get_monotonic_time(), due = self->progress_due;
    if (now < due || !atomic_compare_exchange_strong(&self->progress_due, &due, now + PROGRESS_INTERVAL_US))
        return;
    json_object *message = channel_message("progress");
    json_set_integer(message, "task", self->id);
    json_set_number(message, "fraction", fraction);
    worker_send(message);
}

static void hold_buffers(GPtrArray *held, json_object *tree)
{
    for (size_t i = 0; i < json_length(tree); i++)
        hold_buffers(held, json_object_array_get_idx(tree, i));
    if (!json_object_is_type(tree, json_type_object))
        return;
    buffer *named = buffer_acquire(json_integer(tree, "buffer", -1));
    if (named) {
        g_ptr_array_add(held, named);
        return;
    }
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(tree)); entry; entry = lh_entry_next(entry))
        hold_buffers(held, lh_entry_v(entry));
}

static void cancel(bool all, int64_t id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&server.listing);
    for (GList *link = server.running; link; link = link->next) {
        task *running = link->data;
        if (all || running->id == id)
            running->cancelled = true;
    }
    g_cond_broadcast(&server.listed);
}

static bool has_smaller(const task *self)
{
    for (const GList *link = server.running; link; link = link->next) {
        const task *other = link->data;
        if (other->pixels > 0 && turn_goes_before(other->pixels, self->pixels))
            return true;
    }
    return false;
}

void task_give_way(task *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&server.listing);
    while (self->asked) {
        gint64 now = g_get_monotonic_time();
        self->asked = now < self->asked_until && !task_is_cancelled(self);
        gint64 stand = turn_stand_still(&self->patience, now, self->asked);
        if (stand == 0)
            return;
        g_cond_wait_until(&server.listed, &server.listing, MIN(now + stand, self->asked_until));
    }
}

static void set_running(task *self, bool running)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&server.listing);
    server.running = running ? g_list_prepend(server.running, self) : g_list_remove(server.running, self);
    if (self->pixels <= 0)
        return;
    for (GList *link = server.running; link; link = link->next) {
        task *each = link->data;
        if (has_smaller(each)) {
            each->asked_until = G_MAXINT64;
            each->asked = true;
        } else if (each->asked_until == G_MAXINT64) {
            each->asked_until = g_get_monotonic_time() + LINGER_US;
            g_cond_broadcast(&server.listed);
        }
    }
}

/* Does all that must happen in the order of the messages. 1 for a task, 0 for any other, -1 once the broker is gone. */
static int take_message(task *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&server.reading);
    CLEANUP(close_fd) int fd = -1;
    AUTO_JSON *message = server.ended ? NULL : inbox_take(&fd);
    if (!message) {
        server.ended = true;
        shutdown(CHANNEL_WORKER_FD, SHUT_RD); /* so that it stays readable for the other threads */
        cancel(true, 0);
        alarm(EXIT_GRACE_SECONDS); /* a task may be stuck in a driver */
        return -1;
    }
    const char *type = json_string(message, "type", "");
    if (g_str_equal(type, "map")) {
        buffer_map(json_integer(message, "buffer", -1), fd, json_integer(message, "size", 0));
    } else if (g_str_equal(type, "unmap")) {
        buffer_unmap(json_integer(message, "buffer", -1));
    } else if (g_str_equal(type, "rest")) {
        give_back_memory();
    } else if (g_str_equal(type, "cancel")) {
        cancel(false, json_integer(message, "task", -1));
    } else {
        *self = (task){.id = json_integer(message, "task", -1),
                       .request = json_object_get(message),
                       .reply = json_object_new_object(),
                       .buffers = g_ptr_array_new_with_free_func(buffer_release),
                       .pixels = json_number(message, "pixels", 0),
                       .progress_due = g_get_monotonic_time() + PROGRESS_INTERVAL_US};
        hold_buffers(self->buffers, message);
        set_running(self, true);
        return 1;
    }
    return 0;
}

static bool take_task(task *self, reader *own)
{
    for (;;) {
        arrivals_wait(own);
        int r = take_message(self);
        if (r > 0)
            arrivals_begin_task(own, self->pixels <= 0);
        else
            arrivals_pass_on();
        if (r != 0)
            return r > 0;
    }
}

static int handle(task *self)
{
    const char *type = json_string(self->request, "type", "");
    for (const task_handler *handler = server.handlers; handler->type; handler++)
        if (g_str_equal(handler->type, type))
            return handler->handle(self);
    return fail(&self->why, ERROR_FAILED, "this worker has no task '%s'", type);
}

static void *serve(void *unused)
{
    task current;
    reader own = {0};
    while (take_task(&current, &own)) {
        task_answer(&current, handle(&current));
        set_running(&current, false);
        inbox_give_back(current.request);
        g_ptr_array_unref(current.buffers);
    }
    return unused;
}

void worker_serve(const task_handler *handlers)
{
    server.handlers = handlers;
    arrivals_start();
    /* With this thread there is one more than there are tasks, so a `cancel` is always read. */
    GThread *threads[CHANNEL_MAX_TASKS];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("task", serve, NULL);
    serve(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
}
