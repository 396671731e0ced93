#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>

#include "base/cleanup.h"

#define ENTRY_POINT __attribute__((visibility("default")))

enum {
    MOST_SECONDS = 20, /* of processor time for one input: libFuzzer's own limit would count a busy machine too */
};

static char *folder;
static unsigned long tried, accepted;

void harness_fail(const char *message)
{
    g_printerr("%s\n", message);
    abort();
}

char *harness_path(const char *name)
{
    return g_build_filename(folder, name, NULL);
}

char *harness_write(const char *name, const void *content, size_t size)
{
    char *path = harness_path(name);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    remove(path); /* GLib 2.74 would not truncate it */
    EXPECT(g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

void harness_remove(const char *name)
{
    g_autofree char *path = harness_path(name);
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void finish(void)
{
    printf("accepted %lu of %lu\n", accepted, tried);
    harness_remove("");
}

static void point_into_folder(const char *variable, const char *prefix, const char *name)
{
    g_autofree char *value = g_strconcat(prefix, folder, "/", name, NULL);
    g_setenv(variable, value, true);
}

static void on_too_slow(G_GNUC_UNUSED int number)
{
    abort();
}

ENTRY_POINT int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    folder = g_dir_make_tmp("gpucompute-fuzz-XXXXXX", NULL);
    EXPECT(folder && atexit(finish) == 0);
    point_into_folder("XDG_STATE_HOME", "", "state");
    point_into_folder("XDG_DATA_HOME", "", "data");
    point_into_folder("XDG_CACHE_HOME", "", "cache");
    point_into_folder("GPUCOMPUTE_SYSTEM_STATE", "", "state/system");
    point_into_folder("GPUCOMPUTE_LOG", "", "log");
    point_into_folder("OCL_ICD_VENDORS", "", "vendors");
    point_into_folder("DBUS_SESSION_BUS_ADDRESS", "unix:path=", "no-bus");
    point_into_folder("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=", "no-bus");
    g_setenv("GPUCOMPUTE_BUS", "private", true);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGPROF, on_too_slow);
    return 0;
}

ENTRY_POINT int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_malloc0(size + 1);
    memcpy(text, data, size);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_SECONDS}, NULL);
    accepted += harness_try(text, size);
    tried++;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
