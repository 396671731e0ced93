#include "worker/inbox.h"

#include <glib.h>

#include "wire/channel.h"

enum {
    MOST_SPARE = 64,
    LONGEST_SPARE = 2048,
};

/* Parsed messages by their text, which each owns. One that is in use is not here, so no two threads share it. */
static GHashTable *spare;
static GMutex spare_lock;

static json_object *take_spare(const char *text)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&spare_lock);
    void *message = NULL;
    if (spare)
        g_hash_table_steal_extended(spare, text, NULL, &message);
    return message;
}

json_object *inbox_take(int *fd)
{
    static char text[CHANNEL_MAX_MESSAGE];
    if (channel_read(CHANNEL_WORKER_FD, text, fd) <= 0)
        return NULL;
    json_object *message = take_spare(text);
    if (message)
        return message;
    message = channel_parse(text);
    if (json_flag(json_member(message, "job", json_type_object), "keep") && strlen(text) <= LONGEST_SPARE)
        json_object_set_userdata(message, strdup(text), json_object_free_userdata);
    return message;
}

static void release(void *message)
{
    json_object_put(message);
}

void inbox_give_back(json_object *message)
{
    char *text = json_object_get_userdata(message);
    if (!text) {
        release(message);
        return;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&spare_lock);
    if (!spare)
        spare = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, release);
    if (g_hash_table_size(spare) == MOST_SPARE)
        g_hash_table_remove_all(spare);
    g_hash_table_replace(spare, text, message);
}
