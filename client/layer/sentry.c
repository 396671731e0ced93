#include "layer/sentry.h"

#include <errno.h>

#include "layer/link.h"

static void release(void *held)
{
    ((post *)held)->pid = 0;
}

static post *own_post(void)
{
    static GPrivate held = G_PRIVATE_INIT(release);
    static _Thread_local post unseen;
    post *own = g_private_get(&held);
    if (own)
        return own;
    own = link_claim_post();
    own = own ? own : &unseen;
    own->call[0] = own->outstanding = own->building = false;
    own->where = (scene){0};
    g_strlcpy(own->where.process, program_invocation_short_name, sizeof own->where.process);
    g_private_set(&held, own);
    return own;
}

void sentry_note_launch(const caller *who)
{
    post *own = own_post();
    if (who->module || !own->outstanding) {
        link_describe(&own->where, who);
        own->is_refusable = who->module && !caller_objection_to_module(who);
    }
    own->outstanding = true;
}

/* A host whose launches are refused has created the kernel by then. */
void sentry_note_kernel(const caller *who)
{
    sentry_note_launch(who);
    own_post()->is_refusable &= who->host->refusal != REFUSE_LAUNCH;
}

void sentry_note_build(const caller *what, bool may_be_skipped)
{
    post *own = own_post();
    link_describe(&own->where, what);
    own->building = true;
    own->is_refusable = may_be_skipped;
}

void sentry_enter(const char *call)
{
    post *own = own_post();
    own->since = g_get_monotonic_time();
    g_strlcpy(own->call, call, sizeof own->call);
}

void sentry_leave(bool has_waited)
{
    post *own = own_post();
    own->call[0] = '\0';
    if (has_waited || own->building) {
        own->outstanding = own->building = false;
        own->where.module[0] = '\0';
    }
}
