/* A ledger in memory and its file. Changes act at once; locking and syncing happen off the loop. */
#pragma once

#include <sys/stat.h>

#include "base/ledger_file.h"
#include "broker/broker.h"

/* `why` is NULL once the ledger, as it was when it was saved, is on disk. */
typedef void (*store_saved)(void *data, const failure *why);

struct store {
    broker *broker;
    ledger_file file;
    json_object *ledger;
    json_object *stand_in; /* a rule for all modules, in memory alone, while the file gives no rules */
    bool writable;
    bool dirty;      /* changed, and not worth a write of its own: store_flush() */
    failure problem; /* of the last read or write; the message is empty if there was none */

    struct stat seen;
    bool unread;  /* the last read failed */
    bool unsaved; /* the last write failed, which no read makes good */
    uv_fs_event_t watch;
    struct save *saving, *next;
};

/* Takes over the path. A store is never closed. */
store *store_open(broker *owner, ledger_file file, bool writable);

/* Reads the file again if it has been replaced, or could not be read. */
void store_refresh(store *self);

json_object *store_rules_in_force(const store *self);

/* Call after changing the ledger. `done` may be NULL. */
void store_save(store *self, store_saved done, void *data);
void store_flush(store *self);
bool store_is_saving(const store *self);

/* Appends a sentence for whatever is wrong with the file. */
void store_list_problems(const store *self, json_object *problems);
