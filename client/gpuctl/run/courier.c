#include "gpuctl/run/courier.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "gpuctl/command.h"

enum {
    RECONNECT_MS = 1000,
    STOP_MS = 2000,
};

struct courier {
    GThread *thread;
    GAsyncQueue *deliveries;
    int arrived, stop, stopped; /* eventfds */

    gpc_client *client; /* from here on, the thread's own */
    bool is_watching, is_due;
};

static void on_event(G_GNUC_UNUSED gpc_event event, G_GNUC_UNUSED const gpc_info *details, void *data)
{
    ((courier *)data)->is_due = true;
}

static bool fetch(courier *self)
{
    g_autoptr(gpc_info) rules = NULL, devices = NULL;
    int r = self->client ? 0 : gpc_connect(&self->client);
    if (r >= 0 && !self->is_watching)
        r = gpc_watch(self->client, GPC_EVENT_MODULES | GPC_EVENT_DEVICES | GPC_EVENT_DISCONNECTED, on_event, self);
    self->is_watching = r >= 0;
    if (r >= 0)
        r = gpc_list_rules(self->client, &rules);
    if (r >= 0)
        r = gpc_list_devices(self->client, &devices);

    delivery *made = g_new(delivery, 1);
    *made = r < 0 ? (delivery){.error = g_strdup(gpc_error(self->client))}
                  : (delivery){.rules = info_copy(rules), .devices = info_copy(devices)};
    g_async_queue_push(self->deliveries, made);
    eventfd_write(self->arrived, 1);
    return r >= 0;
}

static void *follow(void *data)
{
    courier *self = data;
    for (bool is_stopped = false; !is_stopped;) {
        if (self->is_due)
            self->is_due = !fetch(self);
        struct pollfd watched[] = {{self->stop, POLLIN, 0}, {self->is_due ? -1 : gpc_fd(self->client), POLLIN, 0}};
        poll(watched, G_N_ELEMENTS(watched), self->is_due ? RECONNECT_MS : -1);
        is_stopped = watched[0].revents;
        if (watched[1].revents)
            gpc_dispatch(self->client);
    }
    gpc_disconnect(self->client);
    eventfd_write(self->stopped, 1);
    return NULL;
}

courier *courier_start(void)
{
    static courier only; /* its thread may outlast any owner */
    courier *self = &only;
    *self = (courier){.deliveries = g_async_queue_new_full(delivery_free),
                      .arrived = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                      .stop = eventfd(0, EFD_CLOEXEC),
                      .stopped = eventfd(0, EFD_CLOEXEC),
                      .is_due = true};
    sigset_t all, before; /* signals are the main thread's, which passes them on */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->thread = g_thread_new("courier", follow, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return self;
}

void courier_stop(courier *self)
{
    eventfd_write(self->stop, 1);
    struct pollfd stopped = {self->stopped, POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&stopped, 1, STOP_MS)) <= 0) /* the end of a private broker interrupts it */
        return;
    g_thread_join(self->thread);
    g_async_queue_unref(self->deliveries);
    close(self->arrived);
    close(self->stop);
    close(self->stopped);
}

int courier_fd(const courier *self)
{
    return self->arrived;
}

delivery *courier_take(courier *self, int64_t wait_ms)
{
    eventfd_read(self->arrived, &(eventfd_t){0});
    return g_async_queue_timeout_pop(self->deliveries, (guint64)wait_ms * 1000);
}

void delivery_free(void *taken)
{
    delivery *self = taken;
    json_object_put(self->rules);
    json_object_put(self->devices);
    g_free(self->error);
    g_free(self);
}
