/* The module that the user means, which may be ours, another program's, or both. */
#pragma once

#include "formats/handles.h"

typedef struct {
    char *name;          /* as rules have it */
    char *argument;      /* for the service's Disable and Enable */
    bool is_ours;        /* the service has a module of that name, or it is `all` */
    json_object *uses;   /* the entries of other programs' modules that go by that name */
    json_object *builds; /* the failed builds of that name, and those that cost its modules the GPU */
} subject;

/* False after a complaint. */
bool subject_find(subject *found, gpc_client *client, const char *typed);
void subject_clear(subject *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(subject, subject_clear)

/* The names of other programs' modules, as entries of the record. `in_full` is as for installation_list(). */
json_object *subject_list_foreign(json_object *record, bool in_full);
