#include "inner_worker.h"

#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "harness.h"
#include "wire/channel.h"

enum {
    FLOATS = 4096,
    PATIENCE_MS = 100,
};

int cpu_worker_main(int argc, char **argv);

static int channel = -1;

static void *serve(void *cache)
{
    cpu_worker_main(2, (char *[]){"gpucompute-cpu", cache, NULL});
    return NULL;
}

static void map_buffers(void)
{
    static const float wild[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-42F, -3, 70000, 0, 0.5F, 12.25F};
    for (int id = INNER_PICTURE; id <= INNER_WILD; id++) {
        float values[FLOATS];
        for (size_t i = 0; i < FLOATS; i++)
            values[i] = id == INNER_WILD ? wild[i * i % 101 % G_N_ELEMENTS(wild)] : (float)(i * i % 251) / 250;
        CLEANUP(close_fd) int fd = memfd_create("fuzz", MFD_ALLOW_SEALING | MFD_CLOEXEC);
        EXPECT(write(fd, values, sizeof values) == sizeof values);
        EXPECT(id == INNER_OUTPUT || fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE) == 0);
        AUTO_JSON *map = channel_message("map");
        json_set_integer(map, "buffer", id);
        json_set_integer(map, "size", sizeof values);
        EXPECT(channel_send(channel, map, fd) == 0);
    }
}

static json_object *receive(const char *const *types)
{
    AUTO_JSON *message = NULL;
    EXPECT(channel_receive(channel, &message, NULL) == 1);
    return g_strv_contains(types, json_string(message, "type", "")) ? json_object_get(message) : NULL;
}

/* Before main(), so that nothing else has taken the worker's fd. */
__attribute__((constructor)) static void make_channel(void)
{
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
    channel = ends[1];
    EXPECT(dup2(ends[0], CHANNEL_WORKER_FD) == CHANNEL_WORKER_FD);
}

static void start(void)
{
    g_thread_unref(g_thread_new("worker", serve, harness_path("cache")));
    AUTO_JSON *ready = NULL;
    while (!ready)
        ready = receive((const char *[]){"ready", NULL});
    map_buffers();
}

json_object *inner_worker_ask(json_object *message)
{
    static bool started;
    if (!started)
        start();
    started = true;

    const char *type = json_string(message, "type", "");
    if (channel_send(channel, message, -1) < 0 || g_strv_contains((const char *[]){"cancel", "rest", NULL}, type))
        return NULL;
    if (g_str_equal(type, "map") || g_str_equal(type, "unmap")) {
        map_buffers();
        return NULL;
    }
    AUTO_JSON *cancel = channel_message("cancel");
    json_set_integer(cancel, "task", json_integer(message, "task", -1));
    json_object *answer = NULL;
    while (!answer) {
        if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, PATIENCE_MS) > 0)
            answer = receive((const char *[]){"done", "failed", NULL});
        if (!answer)
            EXPECT(channel_send(channel, cancel, -1) == 0);
    }
    EXPECT(json_integer(answer, "task", 0) == json_integer(cancel, "task", 1));
    return answer;
}
