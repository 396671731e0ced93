/* A file in the kernel cache: a line with its time, a line with its name, then its content. */
#include "worker/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "harness.h"

#define DEVICE "gpu-0"
#define KEY "key"

/* Whether the file is what cache_store() makes of this binary. */
static bool is_genuine(const char *content, size_t size, GBytes *binary)
{
    cache_store(DEVICE, "copy", KEY, binary);
    g_autofree char *path = harness_path("cache/programs/copy@" DEVICE), *stored = NULL;
    gsize stored_size;
    return g_file_get_contents(path, &stored, &stored_size, NULL) && stored_size == size &&
           memcmp(stored, content, size) == 0;
}

bool harness_try(char *text, size_t size)
{
    g_autofree char *folder = harness_path("cache");
    if (!cache_directory())
        cache_open(folder);
    char *content = text, *seconds = strsep(&content, "\n"), *name = strsep(&content, "\n");
    if (!content || strchr(name, '/') || strlen(name) > NAME_MAX || !name[strspn(name, ".")])
        return false;
    size -= content - text;

    harness_remove("cache");
    g_autofree char *relative = g_strconcat("cache/programs/", name, NULL);
    g_autofree char *path = harness_write(relative, content, size);
    struct timespec used = {.tv_sec = g_ascii_strtoll(seconds, NULL, 10)};
    utimensat(AT_FDCWD, path, (struct timespec[]){used, used}, 0);

    AUTO_JSON *reply = json_object_new_object();
    cache_list(reply);
    g_autoptr(GBytes) binary = cache_load(DEVICE, "exposure", KEY), foreign = cache_load(DEVICE, "exposure", "other");
    EXPECT(!binary || (!foreign && is_genuine(content, size, binary))); /* the fuzzer learns digests for either key */
    cache_clear(DEVICE, reply);
    cache_clear(NULL, reply);
    cache_list(reply);
    EXPECT(json_length(json_object_object_get(reply, "entries")) == 0);
    return binary;
}
