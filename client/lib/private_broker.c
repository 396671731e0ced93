#include "lib/private_broker.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/environment.h"
#include "config.h"

static int find_program(char *path, size_t size, failure *why)
{
    static const char anchor = 0;
    Dl_info library;
    CLEANUP(free_memory) char *file = dladdr(&anchor, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (!file)
        return fail(why, ERROR_DISCONNECTED,
                    "cannot find gpucomputed: libgpucompute was moved or removed while in use");
    *strrchr(file, '/') = '\0';
    snprintf(path, size, "%s/" GPC_LIB_TO_BIN "/gpucomputed", file);
    return 0;
}

/* The broker inherits neither the app's blocked or ignored signals nor any file beyond stdio and its socket. */
static int spawn(char *path, int socket, pid_t *child)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int number = posix_spawn_file_actions_adddup2(&actions, socket, 3);
    if (number == 0)
        number = posix_spawn_file_actions_addclosefrom_np(&actions, 4);
    CLEANUP(free_memory) char **variables = environment_without_layer();
    if (number == 0 && !variables)
        number = ENOMEM;
    if (number == 0)
        number = posix_spawn(child, path, &actions, &attributes, (char *[]){path, "--private", "3", NULL}, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return -number;
}

int private_broker_start(sd_bus **bus, pid_t *child, failure *why)
{
    char path[PATH_MAX];
    int result = find_program(path, sizeof path, why);
    if (result < 0)
        return result;

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(why, ERROR_DISCONNECTED, "cannot make a socket for a private broker: %s", strerror(errno));
    CLEANUP(close_fd) int theirs = ends[1];
    result = sd_bus_new(bus);
    if (result >= 0)
        result = sd_bus_set_fd(*bus, ends[0], ends[0]);
    if (result < 0)
        close(ends[0]);
    if (result >= 0)
        result = spawn(path, theirs, child);
    if (result >= 0)
        result = sd_bus_start(*bus);
    if (result < 0)
        return fail(why, ERROR_DISCONNECTED, "cannot start %s: %s; check the installation", path, strerror(-result));
    return 0;
}

void private_broker_reap(pid_t child, bool answered)
{
    /* Anything but 0 means that it is gone, perhaps reaped by the app, and then the pid is no longer ours. */
    if (waitpid(child, NULL, WNOHANG) != 0)
        return;
    if (!answered)
        kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}
