/* The layer's end of the switchboard. */
#pragma once

#include "layer/caller.h"
#include "layer/switchboard.h"

/* False if there is no `gpuctl run` to work for. */
bool link_open(void);

/* Whether a rule keeps this module off the device. Only the first call may wait, until gpuctl has the rules or
 * has given up on them. */
bool link_is_disabled(const char *module, const char *device);
/* The same for a kernel file, which a rule for all modules does not cover. */
bool link_is_not_to_be_built(const char *file, const char *device);

/* Never waits: a note that finds the pipe full is lost. `text` may be NULL. */
void link_note(note_kind kind, const caller *who, int status, const char *text);
/* The same, but what the module did a moment ago is not told again. */
void link_note_run(note_kind kind, const caller *who, int status, const char *text);

void link_describe(scene *where, const caller *who);

/* A post for the calling thread, or NULL if all are taken. */
post *link_claim_post(void);
