/* Which thread reads the channel. The one that reads a task runs it, so no hand-over adds latency. epoll wakes one
 * thread at a time, only for a message, and the one that came back last: its caches and its OpenMP team are warm.
 *
 * In a burst of very quick tasks even that costs too much, so the reader holds on to the channel while it runs one.
 * Should the task take long after all, a timer passes the channel on within a few milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A thread's own; zeroed at first. */
typedef struct {
    uint64_t hold; /* 0 unless it holds on to the channel */
    int64_t began;
} reader;

void arrivals_start(void);

/* Returns when there is something to read, and no other thread will. One of the next two must follow. */
void arrivals_wait(reader *self);
void arrivals_pass_on(void);
void arrivals_begin_task(reader *self, bool is_small);
