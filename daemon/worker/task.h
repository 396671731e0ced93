/* The worker's side of docs/worker-protocol.md: each task is straight-line code on a thread of its own. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

#include "base/error.h"
#include "model/reason.h"
#include "model/turn.h"
#include "wire/channel.h"
#include "worker/buffer.h"

typedef struct {
    int64_t id;
    json_object *request;
    json_object *reply; /* a handler adds its keys; the type follows from its result */
    failure why;
    reason reason;      /* set if the device is at fault, and not the job */
    GPtrArray *buffers; /* those that the request names */
    atomic_bool cancelled;
    _Atomic gint64 progress_due;

    double pixels;       /* 0 if it neither makes way nor is made way for */
    bool yields_in_rows; /* it holds nothing that another task needs, so task_checkpoint() may hold it up */
    atomic_bool asked;   /* to make way; the rest is under a lock */
    gint64 asked_until;
    patience patience;
} task;

typedef struct {
    const char *type;
    int (*handle)(task *self);
} task_handler;

/* Ties the process to the broker's life. Call it first. */
void worker_start(void);

/* Sends and releases a message. */
void worker_send(json_object *message);

/* Serves until the broker closes the channel. `handlers` ends with a zeroed one. */
void worker_serve(const task_handler *handlers);

/* Ends a handler's work: sends `done` or `failed`, according to its result. */
void task_answer(task *self, int result);

const buffer *task_buffer(const task *self, int64_t id);

/* These may be called from any thread. */
void task_progress(task *self, double fraction);
static inline bool task_is_cancelled(const task *self)
{
    return atomic_load_explicit(&self->cancelled, memory_order_relaxed);
}

/* Blocks while a much smaller task runs, within limits. Call it often, and while holding nothing that others need. */
void task_give_way(task *self);

/* For the inner loop of native code. True if the task is cancelled. */
static inline bool task_checkpoint(task *self)
{
    if (self->yields_in_rows && atomic_load_explicit(&self->asked, memory_order_relaxed))
        task_give_way(self);
    return task_is_cancelled(self);
}

static inline int task_check_cancelled(task *self)
{
    return task_is_cancelled(self) ? fail(&self->why, ERROR_CANCELLED, "the job was cancelled") : 0;
}
