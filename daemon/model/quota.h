/* What one user may hold at once, and whose turn it is. docs/limits.md repeats the figures. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum {
    LIMIT_NODES = 64,
    LIMIT_JOB_BYTES = 64 * 1024, /* of a job's description, counted as variant_read() does */
    LIMIT_RULES = 1024,
    LIMIT_RULES_TEXT = 2 << 20,
    LIMIT_REASON_BYTES = 1000,
    LIMIT_DEVICES = 32,
    LIMIT_KEPT_BYTES = 1 << 30,
};

typedef enum {
    QUOTA_CONNECTIONS,
    QUOTA_CALLS,         /* that wait for their answer */
    QUOTA_POLKIT_CHECKS, /* the system bus lets the service wait for only 128 answers */
    QUOTA_BUFFERS,
    QUOTA_BYTES,
    QUOTA_JOBS,
    QUOTA_KEPT_JOBS,
    QUOTA_TRACKS,
    QUOTA_KEPT_BYTES,
    QUOTA_KINDS,
} quota_kind;

typedef struct {
    uint64_t used[QUOTA_KINDS];
} quota;

/* Kept in the object that was paid for. A zeroed one is worth nothing. */
typedef struct {
    uint64_t *used;
    uint64_t amount;
} charge;

int quota_charge(quota *account, quota_kind kind, uint64_t amount, charge *receipt, failure *why);
void quota_refund(charge *receipt);

/* Whether a job may take one of a worker's `slots`, given how many are taken in all, by its user and by its client.
 * The last slots are kept for those who have none, so that no export holds up another's preview. */
bool quota_allows_turn(unsigned slots, unsigned taken, unsigned by_user, unsigned by_client);
