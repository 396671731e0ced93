#include "worker/arrivals.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "wire/channel.h"

enum {
    QUICK_US = 150,
    BURST_US = 250, /* from one quick task's end to the next's beginning */
    LOCKSTEP_TASKS = 32,
    TICK_NS = 2000000,
};

static struct {
    int set, timer;
    GMutex lock;
    uint64_t holds, holder, holds_at_tick;
    bool ticks;
    int64_t burst_until;
    atomic_uint lockstep; /* quick tasks in a row that had none waiting behind them */
} arrivals;

static int watch(int operation, int fd, uint32_t events)
{
    return epoll_ctl(arrivals.set, operation, fd, &(struct epoll_event){.events = EPOLLIN | events, .data.fd = fd});
}

void arrivals_start(void)
{
    arrivals.set = epoll_create1(EPOLL_CLOEXEC);
    arrivals.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (watch(EPOLL_CTL_ADD, CHANNEL_WORKER_FD, EPOLLONESHOT) < 0 || watch(EPOLL_CTL_ADD, arrivals.timer, EPOLLET) < 0)
        g_error("cannot wait for tasks: %s", g_strerror(errno));
}

void arrivals_pass_on(void)
{
    watch(EPOLL_CTL_MOD, CHANNEL_WORKER_FD, EPOLLONESHOT);
}

static void set_ticking(bool ticks)
{
    struct timespec period = {.tv_nsec = ticks ? TICK_NS : 0};
    if (arrivals.ticks != ticks)
        timerfd_settime(arrivals.timer, 0, &(struct itimerspec){period, period}, NULL);
    arrivals.ticks = ticks;
}

static void on_tick(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&arrivals.lock);
    if (read(arrivals.timer, &(uint64_t){0}, sizeof(uint64_t)) < 0)
        return;
    if (arrivals.holds == arrivals.holds_at_tick) {
        if (arrivals.holder)
            arrivals_pass_on();
        arrivals.holder = 0;
        set_ticking(false);
    }
    arrivals.holds_at_tick = arrivals.holds;
}

void arrivals_begin_task(reader *self, bool is_small)
{
    self->began = g_get_monotonic_time();
    g_mutex_lock(&arrivals.lock);
    if (is_small && self->began < arrivals.burst_until) {
        self->hold = arrivals.holder = ++arrivals.holds;
        set_ticking(true);
    }
    g_mutex_unlock(&arrivals.lock);
    if (!self->hold)
        arrivals_pass_on();
}

/* True if the thread still has the channel. */
static bool end_task(reader *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&arrivals.lock);
    int64_t now = g_get_monotonic_time();
    arrivals.burst_until = now - self->began < QUICK_US ? now + BURST_US : 0;
    bool holds = self->hold && self->hold == arrivals.holder;
    if (holds)
        arrivals.holder = 0;
    *self = (reader){0};
    return holds;
}

static bool has_more(void)
{
    return poll(&(struct pollfd){CHANNEL_WORKER_FD, POLLIN, 0}, 1, 0) > 0;
}

/* A client that sends its next job as soon as it has the last leaves this processor idle, and waking it would cost a
 * fifth of each job's time. So the thread stays awake, as long as that keeps paying. */
static bool has_more_soon(void)
{
    bool more = has_more();
    if (!more && ++arrivals.lockstep < LOCKSTEP_TASKS)
        return false;
    for (int64_t until = g_get_monotonic_time() + BURST_US; !more && g_get_monotonic_time() < until;)
        if (has_more())
            return true;
    arrivals.lockstep = 0;
    return more;
}

void arrivals_wait(reader *self)
{
    if (self->began && end_task(self)) {
        if (has_more_soon())
            return;
        arrivals_pass_on();
    }
    for (struct epoll_event event;;) {
        if (epoll_wait(arrivals.set, &event, 1, -1) <= 0)
            continue;
        if (event.data.fd == CHANNEL_WORKER_FD)
            return;
        on_tick();
    }
}
