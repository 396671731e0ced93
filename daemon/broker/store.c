#include "broker/store.h"

#include "broker/journal.h"

typedef struct {
    store_saved done;
    void *data;
} waiter;

/* The thread gets text and gives back a tree of its own, since json-c counts references without atomics. */
typedef struct save {
    uv_work_t work;
    store *store;
    GArray *waiters;
    char *text;
    json_object *merged;
    int result;
    failure why;
} save;

static void begin_save(store *self);

static void note_outcome(store *self, const failure *why)
{
    if (!why) {
        self->problem.message[0] = '\0';
    } else if (!g_str_equal(self->problem.message, why->message)) {
        self->problem = *why;
        journal(EVENT_STATE_FAULT, NO_FIELDS, "%s", why->message);
    }
}

static void take_in(store *self, const json_object *news)
{
    if (ledger_merge(self->ledger, news) && self->file.kind != LEDGER_OF_NOTES)
        self->broker->changed = true;
}

static void write_in_thread(uv_work_t *work)
{
    save *task = work->data;
    task->result = ledger_parse(task->text, strlen(task->text), &task->merged, &task->why);
    if (task->result >= 0)
        task->result = ledger_file_write(&task->store->file, task->merged, &task->why);
}

static void watch_folder(store *self);

static void on_file_event(uv_fs_event_t *watch, const char *name, int events, G_GNUC_UNUSED int status)
{
    store *self = watch->data;
    if (events & UV_RENAME) { /* if the folder itself has gone, the watch would stay active and deaf */
        uv_fs_event_stop(watch);
        watch_folder(self);
    }
    if (name && g_str_has_suffix(self->file.path, name))
        store_refresh(self);
}

/* Only so that changes are signalled without being asked for: every request refreshes anyway. */
static void watch_folder(store *self)
{
    if (self->file.kind == LEDGER_OF_NOTES || uv_is_active((uv_handle_t *)&self->watch))
        return;
    g_autofree char *folder = g_path_get_dirname(self->file.path);
    uv_fs_event_start(&self->watch, on_file_event, folder, 0);
}

/* Later proposals build on the one that failed, so they fail with it. */
static void withdraw_proposals(store *self, save *failed)
{
    if (self->proposed && self->next) {
        GArray *later = self->next->waiters;
        g_array_append_vals(failed->waiters, later->data, later->len);
        g_array_set_size(later, 0);
    }
    g_clear_pointer(&self->proposed, json_object_put);
}

static void after_write(uv_work_t *work, G_GNUC_UNUSED int status)
{
    g_autofree save *task = work->data;
    store *self = task->store;
    if (task->result >= 0)
        take_in(self, task->merged);
    if (task->result < 0)
        withdraw_proposals(self, task);
    else if (!self->next)
        g_clear_pointer(&self->proposed, json_object_put);
    self->unsaved = task->result != 0;
    note_outcome(self, self->unsaved ? &task->why : NULL);
    watch_folder(self);

    self->saving = NULL;
    if (self->next)
        begin_save(self);
    for (guint i = 0; i < task->waiters->len; i++) {
        waiter *waiting = &g_array_index(task->waiters, waiter, i);
        waiting->done(waiting->data, task->result < 0 ? &task->why : NULL);
    }
    g_array_unref(task->waiters);
    json_object_put(task->merged);
    free(task->text);
}

static void begin_save(store *self)
{
    self->saving = g_steal_pointer(&self->next);
    if (self->proposed)
        ledger_merge(self->proposed, self->ledger);
    self->saving->text = ledger_print(self->proposed ? self->proposed : self->ledger);
    self->dirty = false;
    uv_queue_work(self->broker->loop, &self->saving->work, write_in_thread, after_write);
}

void store_save(store *self, store_saved done, void *data)
{
    if (!self->next) {
        self->next = g_new(save, 1);
        *self->next =
            (save){.work.data = self->next, .store = self, .waiters = g_array_new(false, false, sizeof(waiter))};
    }
    if (done)
        g_array_append_vals(self->next->waiters, &(waiter){done, data}, 1);
    if (self->file.kind != LEDGER_OF_NOTES)
        self->broker->changed = true;
    if (!self->saving)
        begin_save(self);
}

json_object *store_draft(const store *self)
{
    AUTO_JSON *latest = json_object_new_object();
    ledger_merge(latest, self->ledger);
    if (self->proposed)
        ledger_merge(latest, self->proposed);
    json_object *draft = NULL;
    json_object_deep_copy(latest, &draft, NULL);
    return draft;
}

void store_propose(store *self, json_object *draft, store_saved done, void *data)
{
    json_object_put(self->proposed);
    self->proposed = json_object_get(draft);
    store_save(self, done, data);
}

void store_flush(store *self)
{
    if (self->dirty)
        store_save(self, NULL, NULL);
}

bool store_is_saving(const store *self)
{
    return self->saving;
}

static void after_repair(void *data, const failure *why)
{
    const store *self = data;
    self->broker->repairs--;
    failure report;
    if (!why && ledger_file_was_damaged(&self->file, &report))
        journal(EVENT_STATE_FAULT, NO_FIELDS, "%s", report.message);
}

static void set_stand_in(store *self, json_object *stand_in)
{
    self->broker->changed |= !stand_in != !self->stand_in;
    json_object_put(self->stand_in);
    self->stand_in = json_object_get(stand_in);
}

json_object *store_rules_in_force(const store *self)
{
    return self->stand_in ? self->stand_in : self->ledger;
}

static void read_file(store *self)
{
    AUTO_JSON *news = json_object_new_object();
    ledger_merge(news, self->ledger); /* with these in hand, damage to both copies loses nothing */
    failure why;
    AUTO_JSON *stand_in = NULL;
    int r = ledger_file_read(&self->file, news, &stand_in, &why);
    bool repairs = r > 0 && self->writable;
    if (stand_in && repairs)
        ledger_merge(news, stand_in);
    set_stand_in(self, repairs ? NULL : stand_in);
    self->unread = r < 0;
    take_in(self, news);
    if (r < 0 || !self->unsaved)
        note_outcome(self, r < 0 ? &why : NULL);
    if (repairs && !self->saving) {
        self->broker->repairs++;
        store_save(self, after_repair, self);
    }
}

static bool was_replaced(store *self)
{
    struct stat now = {0}, then = self->seen;
    if (stat(self->file.path, &now) < 0)
        now = (struct stat){0};
    self->seen = now;
    return now.st_ino != then.st_ino || now.st_size != then.st_size || now.st_ctim.tv_sec != then.st_ctim.tv_sec ||
           now.st_ctim.tv_nsec != then.st_ctim.tv_nsec;
}

void store_refresh(store *self)
{
    if (!was_replaced(self) && !self->unread)
        return;
    watch_folder(self);
    read_file(self);
}

store *store_open(broker *owner, ledger_file file, bool writable)
{
    store *self = g_new(store, 1);
    *self = (store){.broker = owner, .file = file, .ledger = json_object_new_object(), .writable = writable};
    g_ptr_array_add(owner->stores, self);
    uv_fs_event_init(owner->loop, &self->watch);
    self->watch.data = self;
    watch_folder(self);
    was_replaced(self);
    read_file(self);
    return self;
}

void store_list_problems(const store *self, json_object *problems)
{
    failure report;
    if (self->problem.message[0])
        json_object_array_add(problems, json_object_new_string(self->problem.message));
    if (ledger_file_was_damaged(&self->file, &report))
        json_object_array_add(problems, json_object_new_string(report.message));
}
