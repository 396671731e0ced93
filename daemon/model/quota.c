#include "model/quota.h"

#include <inttypes.h>

static const struct {
    uint64_t limit;
    const char *what, *cure;
} quotas[QUOTA_KINDS] = {
    [QUOTA_CONNECTIONS] = {256, "connections", "close some"},
    [QUOTA_CALLS] = {1024, "unanswered calls", "wait for some answers"},
    [QUOTA_POLKIT_CHECKS] = {4, "calls that wait for polkit", "answer or close its dialogs"},
    [QUOTA_BUFFERS] = {4096, "registered buffers", "release some"},
    [QUOTA_BYTES] = {UINT64_C(256) << 30, "bytes of registered buffers", "release some, or work in tiles"},
    [QUOTA_JOBS] = {4096, "open jobs", "wait for some to end"},
    [QUOTA_KEPT_JOBS] = {1024, "jobs that are kept for repeats", "forget some"},
    [QUOTA_TRACKS] = {256, "chains whose heads are kept", "release some frozen images"},
    [QUOTA_KEPT_BYTES] = {LIMIT_KEPT_BYTES, "bytes of kept results", "release some frozen images"},
};

int quota_charge(quota *account, quota_kind kind, uint64_t amount, charge *receipt, failure *why)
{
    if (amount > quotas[kind].limit - account->used[kind])
        return fail(why, ERROR_LIMIT_EXCEEDED, "a user may have at most %" PRIu64 " %s; %s", quotas[kind].limit,
                    quotas[kind].what, quotas[kind].cure);
    account->used[kind] += amount;
    *receipt = (charge){&account->used[kind], amount};
    return 0;
}

void quota_refund(charge *receipt)
{
    if (receipt->used)
        *receipt->used -= receipt->amount;
    *receipt = (charge){0};
}

bool quota_allows_turn(unsigned slots, unsigned taken, unsigned by_user, unsigned by_client)
{
    return taken < (by_user == 0 ? slots : by_client == 0 ? slots * 3 / 4 : slots / 2);
}
