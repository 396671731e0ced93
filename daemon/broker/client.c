#include "broker/client.h"

#include "broker/buffer.h"
#include "broker/dispatch.h"
#include "broker/repeat.h"
#include "broker/track.h"

static char *program_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
    char *name = NULL;
    return g_file_get_contents(path, &name, NULL, NULL) ? g_strchomp(name) : NULL;
}

int client_new(user *owner, void *peer, pid_t pid, client **created, failure *why)
{
    charge receipt;
    int r = quota_charge(&owner->quota, QUOTA_CONNECTIONS, 1, &receipt, why);
    if (r < 0)
        return r;
    *created = g_rc_box_new(client);
    **created = (client){
        .user = owner,
        .peer = peer,
        .pid = pid,
        .program = program_of(pid),
        .buffers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, buffer_unref),
        .kept_jobs = repeat_table_new(),
        .charge = receipt,
    };
    g_queue_push_tail(&owner->clients, *created);
    return 0;
}

client *client_ref(client *self)
{
    return g_rc_box_acquire(self);
}

static void clear(void *data)
{
    client *self = data;
    g_hash_table_unref(self->buffers);
    g_hash_table_unref(self->kept_jobs);
    g_free(self->program);
}

void client_unref(client *self)
{
    g_rc_box_release_full(self, clear);
}

void client_leave(client *self)
{
    self->peer = NULL;
    g_queue_remove(&self->user->clients, self);
    quota_refund(&self->charge);
    dispatch_cancel_client(self);
    track_forget_client(self);
    g_hash_table_remove_all(self->kept_jobs);
    g_hash_table_remove_all(self->buffers);
    client_unref(self);
}
