/* programs/MODULE@DEVICE holds the SHA-256 of key and binary, in hex, then the binary. A new driver or module version
 * replaces its entry, so stale ones do not pile up. */
#include "worker/cache.h"

#include <glib/gstdio.h>
#include <string.h>
#include <utime.h>

enum {
    DIGEST_LENGTH = 64,
    DEFAULT_LIMIT_MB = 256
};

typedef struct {
    char *name;
    int64_t bytes, used;
} entry;

static char *root, *programs;

void cache_open(const char *directory)
{
    root = g_strdup(directory);
    programs = g_build_filename(directory, "programs", NULL);
}

const char *cache_directory(void)
{
    return root;
}

static int64_t limit_bytes(void)
{
    const char *setting = g_getenv("GPUCOMPUTE_CACHE_MB");
    guint64 megabytes;
    if (!setting || !g_ascii_string_to_unsigned(setting, 10, 0, G_MAXINT, &megabytes, NULL))
        megabytes = DEFAULT_LIMIT_MB;
    return (int64_t)megabytes << 20;
}

static char *entry_path(const char *device, const char *module)
{
    return g_strdup_printf("%s/%s@%s", programs, module, device);
}

static char *digest(const char *key, const void *binary, size_t size)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key), binary, size);
}

GBytes *cache_load(const char *device, const char *module, const char *key)
{
    g_autofree char *path = entry_path(device, module), *content = NULL;
    gsize size;
    if (!g_file_get_contents(path, &content, &size, NULL) || size <= DIGEST_LENGTH)
        return NULL;
    g_autofree char *expected = digest(key, content + DIGEST_LENGTH, size - DIGEST_LENGTH);
    if (memcmp(expected, content, DIGEST_LENGTH) != 0)
        return NULL;
    g_utime(path, NULL);
    return g_bytes_new(content + DIGEST_LENGTH, size - DIGEST_LENGTH);
}

static void clear_entry(void *cleared)
{
    g_free(((entry *)cleared)->name);
}

static int compare_newest_first(const void *a, const void *b)
{
    int64_t first = ((const entry *)a)->used, second = ((const entry *)b)->used;
    return (first < second) - (first > second);
}

static GArray *list_entries(void)
{
    GArray *entries = g_array_new(false, false, sizeof(entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GDir) listing = g_dir_open(programs, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(programs, name, NULL);
        GStatBuf status;
        if (!strchr(name, '@') || g_stat(path, &status) != 0)
            continue;
        int64_t seconds = CLAMP(status.st_mtim.tv_sec, 0, G_MAXUINT32); /* more would overflow */
        entry found = {g_strdup(name), status.st_size, seconds * 1000000000 + status.st_mtim.tv_nsec};
        g_array_append_val(entries, found);
    }
    g_array_sort(entries, compare_newest_first);
    return entries;
}

static bool remove_entry(const entry *removed)
{
    g_autofree char *path = g_build_filename(programs, removed->name, NULL);
    return g_unlink(path) == 0;
}

void cache_store(const char *device, const char *module, const char *key, GBytes *binary)
{
    gsize size;
    const void *data = g_bytes_get_data(binary, &size);
    g_autofree char *path = entry_path(device, module), *sum = digest(key, data, size);
    g_autoptr(GString) content = g_string_append_len(g_string_new(sum), data, (gssize)size);
    /* Not synced to disk: after a power cut the digest tells. */
    g_mkdir_with_parents(programs, 0700);
    g_file_set_contents_full(path, content->str, (gssize)content->len,
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);

    g_autoptr(GArray) entries = list_entries();
    int64_t room = limit_bytes();
    for (guint i = 0; i < entries->len; i++)
        if ((room -= g_array_index(entries, entry, i).bytes) < 0)
            remove_entry(&g_array_index(entries, entry, i));
}

void cache_remove(const char *device, const char *module)
{
    g_autofree char *path = entry_path(device, module);
    g_unlink(path);
}

void cache_list(json_object *reply)
{
    json_set_integer(reply, "limit", limit_bytes());
    json_object *listed = json_add_array(reply, "entries");
    g_autoptr(GArray) entries = list_entries();
    for (guint i = 0; i < entries->len; i++) {
        const entry *each = &g_array_index(entries, entry, i);
        g_auto(GStrv) parts = g_strsplit(each->name, "@", 2);
        json_object *description = json_append_object(listed);
        json_set_string(description, "module", parts[0]);
        json_set_string(description, "device", parts[1]);
        json_set_integer(description, "bytes", each->bytes);
        json_set_integer(description, "used", each->used / 1000000000);
    }
}

void cache_clear(const char *device, json_object *reply)
{
    g_autoptr(GArray) entries = list_entries();
    int removed = 0;
    for (guint i = 0; i < entries->len; i++) {
        const entry *each = &g_array_index(entries, entry, i);
        if (!device || g_str_equal(strchr(each->name, '@') + 1, device))
            removed += remove_entry(each);
    }
    json_set_integer(reply, "removed", removed);
}
