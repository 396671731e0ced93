#include "bus/sleep.h"

#include <fcntl.h>

#define LOGIND "org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager"

/* logind waits for those who act on PrepareForSleep only while they hold such a lock, and for a few seconds at most. */
typedef struct {
    const broker *broker;
    sd_bus *bus;
    sd_bus_slot *request; /* from asking for the lock until letting it go */
    int fd;
    uv_prepare_t prepare;
} delay_lock;

static int on_lock_granted(sd_bus_message *reply, void *data, G_GNUC_UNUSED sd_bus_error *error)
{
    delay_lock *lock = data;
    int fd;
    if (!sd_bus_message_is_method_error(reply, NULL) && sd_bus_message_read(reply, "h", &fd) > 0)
        lock->fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    return 0;
}

static void hold_lock_while_drivers_run(uv_prepare_t *prepare)
{
    delay_lock *lock = prepare->data;
    bool drivers_run = lock->broker->workers->len > 1; /* besides the cpu worker */
    if (drivers_run && !lock->request && !lock->broker->asleep) {
        sd_bus_call_method_async(lock->bus, &lock->request, LOGIND, "Inhibit", on_lock_granted, lock, "ssss", "sleep",
                                 "gpucompute", "Moving jobs off the GPU", "delay");
    } else if (!drivers_run) {
        lock->request = sd_bus_slot_unref(lock->request);
        close_fd(&lock->fd);
        lock->fd = -1;
    }
}

static int on_prepare_for_sleep(sd_bus_message *message, void *data, G_GNUC_UNUSED sd_bus_error *error)
{
    /* The bus checks the sender of a broadcast against our match, but anyone may address a signal to us. */
    int asleep;
    if (!sd_bus_message_get_destination(message) && sd_bus_message_read(message, "b", &asleep) > 0)
        broker_sleep(data, asleep);
    return 0;
}

/* Without this, sd-bus would close the connection if the bus refused the match. */
static int on_match_added(G_GNUC_UNUSED sd_bus_message *reply, G_GNUC_UNUSED void *data,
                          G_GNUC_UNUSED sd_bus_error *error)
{
    return 0;
}

void sleep_follow(service *host)
{
    if (host->follows_logind)
        return;
    host->follows_logind = true;
    sd_bus *bus = host->link.bus;
    if (host->broker.settings.mode != MODE_SYSTEM &&
        (sd_bus_open_system(&bus) < 0 || bus_link_attach(&host->logind, &host->loop, bus) < 0))
        return;
    sd_bus_match_signal_async(bus, NULL, LOGIND, "PrepareForSleep", on_prepare_for_sleep, on_match_added,
                              &host->broker);

    static delay_lock lock;
    lock = (delay_lock){.broker = &host->broker, .bus = bus, .fd = -1, .prepare.data = &lock};
    uv_prepare_init(&host->loop, &lock.prepare);
    uv_prepare_start(&lock.prepare, hold_lock_while_drivers_run);
}
