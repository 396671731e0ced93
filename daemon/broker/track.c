#include "broker/track.h"

#include "model/chain.h"

typedef struct {
    const client *client;
    json_object *setting; /* what its jobs have in common */
    int64_t input;        /* the buffer's id */
    json_object *latest;  /* description */
    GPtrArray *frozen;    /* that job's buffers, which are not held */
    head *kept;
    charge charge;
} track;

static void drop(user *owner, GList *link)
{
    track *self = link->data;
    g_queue_delete_link(&owner->tracks, link);
    json_object_put(self->setting);
    json_object_put(self->latest);
    g_clear_pointer(&self->frozen, g_ptr_array_unref);
    g_clear_pointer(&self->kept, head_unref);
    quota_refund(&self->charge);
    g_free(self);
}

static void add_values(json_object *setting, const json_object *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_array_add(setting, json_object_get(json_object_object_get(from, *keys)));
}

static json_object *setting_of(const job *subject)
{
    json_object *setting = json_object_new_array();
    for (const char *const *image = (const char *[]){"output", "input", NULL}; *image; image++)
        add_values(setting, json_member(subject->request, *image, json_type_object),
                   (const char *[]){"x", "y", "width", "height", NULL});
    json_object_array_add(setting, json_object_new_string(subject->wish));
    json_object_array_add(setting, json_object_new_boolean(subject->strict));
    return setting;
}

/* Leaves it first in the user's list. `*is_alone` tells whether no track had that input. */
static track *find_or_add(const job *newest, int64_t input, bool *is_alone)
{
    user *owner = newest->client->user;
    AUTO_JSON *setting = setting_of(newest);
    *is_alone = true;
    for (GList *link = owner->tracks.head; link; link = link->next) {
        track *known = link->data;
        *is_alone &= known->input != input;
        if (known->input == input && json_object_equal(known->setting, setting)) {
            g_queue_unlink(&owner->tracks, link);
            g_queue_push_head_link(&owner->tracks, link);
            return known;
        }
    }
    track *added = g_new(track, 1);
    *added = (track){.client = newest->client, .setting = g_steal_pointer(&setting), .input = input};
    while (quota_charge(&owner->quota, QUOTA_TRACKS, 1, &added->charge, &(failure){0}) < 0)
        drop(owner, owner->tracks.tail);
    g_queue_push_head(&owner->tracks, added);
    return added;
}

head *track_follow(const job *newest)
{
    track_forget_readers(newest->client->user, newest->output);
    json_object *input = json_member(newest->request, "input", json_type_object);
    if (newest->node_count < 2 || !json_object_object_get(input, "version"))
        return NULL;
    for (guint i = 0; i < newest->frozen->len; i++)
        if (buffer_shares_memory(newest->frozen->pdata[i], newest->output))
            return NULL;

    bool is_alone;
    track *self = find_or_add(newest, json_integer(input, "buffer", 0), &is_alone);
    /* The first job on an image can only guess which slider will move. A repeated job shows nothing new. */
    size_t common = chain_common_head(newest->request, is_alone ? newest->request : self->latest);
    size_t cut = chain_cut_before(newest->request, common);
    bool is_repeat = !is_alone && common == newest->node_count;
    if (self->kept && self->kept->cut != (is_repeat ? chain_cut_before(newest->request, self->kept->cut) : cut))
        g_clear_pointer(&self->kept, head_unref);
    if (!self->kept && cut > 0 && !is_repeat)
        self->kept = head_new(cut);

    json_object_put(self->latest);
    self->latest = json_object_get(newest->request);
    g_clear_pointer(&self->frozen, g_ptr_array_unref);
    self->frozen = g_ptr_array_ref(newest->frozen);
    return self->kept;
}

buffer *track_make_room(user *payer, uint64_t size)
{
    buffer *made = buffer_new_kept(payer, size);
    for (GList *link = payer->tracks.tail; !made && link && size <= LIMIT_KEPT_BYTES; link = link->prev) {
        track *old = link->data;
        if (old->kept && old->kept->memory && old->kept->users == 0) {
            g_clear_pointer(&old->kept, head_unref);
            made = buffer_new_kept(payer, size);
        }
    }
    return made;
}

static bool reads(const track *self, const buffer *changing)
{
    for (guint i = 0; i < self->frozen->len; i++)
        if (buffer_shares_memory(self->frozen->pdata[i], changing))
            return true;
    return false;
}

void track_forget_readers(user *owner, const buffer *changing)
{
    for (GList *link = owner->tracks.head, *next; link; link = next) {
        next = link->next;
        if (reads(link->data, changing))
            drop(owner, link);
    }
}

void track_forget_client(const client *leaving)
{
    for (GList *link = leaving->user->tracks.head, *next; link; link = next) {
        next = link->next;
        if (((const track *)link->data)->client == leaving)
            drop(leaving->user, link);
    }
}
