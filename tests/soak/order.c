/* Order between threads that ThreadSanitizer cannot see: GLib's, which rests on futexes in code that it has not
 * compiled, and that of a worker's channel. A program is linked with --wrap for each of these functions. */
#include <glib.h>
#include <sys/socket.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);

void __real_g_mutex_lock(GMutex *mutex);
void __real_g_mutex_unlock(GMutex *mutex);
void __real_g_cond_wait(GCond *condition, GMutex *mutex);
gboolean __real_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end);
void __real_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
ssize_t __real_sendmsg(int socket, const struct msghdr *message, int flags);
ssize_t __real_recvmsg(int socket, struct msghdr *message, int flags);

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

void __wrap_g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

static _Thread_local GDestroyNotify clear_box;

static void clear_in_order(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

/* Only whoever drops the last reference comes after all others. */
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, clear_in_order);
}

/* A job's answer goes through the broker before the next job for the same output comes. ThreadSanitizer orders sending
 * before receiving like this by itself, but not on a socket that the process has inherited. */
static char channel;

ssize_t __wrap_sendmsg(int socket, const struct msghdr *message, int flags)
{
    __tsan_release(&channel);
    return __real_sendmsg(socket, message, flags);
}

ssize_t __wrap_recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t length = __real_recvmsg(socket, message, flags);
    __tsan_acquire(&channel);
    return length;
}
