/* Messages between broker and worker: one JSON object, and at most one fd, per SOCK_SEQPACKET datagram.
 * docs/worker-protocol.md lists them. */
#pragma once

#include "base/json.h"

enum {
    CHANNEL_WORKER_FD = 3, /* where a worker finds its end */
    CHANNEL_MAX_MESSAGE = 128 * 1024,
    CHANNEL_MAX_TASKS = 8, /* tasks that a worker runs at once */
};

/* A new message with its "type" set. */
json_object *channel_message(const char *type);

/* `fd` is -1 for none and stays the caller's. -EAGAIN if a non-blocking socket is full. */
int channel_send(int socket, json_object *message, int fd);

/* 1 with a message, 0 once the peer has gone, -EAGAIN if a non-blocking socket is empty, -EBADMSG for anything but an
 * object. `*fd` is -1 or the caller's to close; with `fd` NULL any that came is closed. */
int channel_receive(int socket, json_object **message, int *fd);

/* The two halves of that. The second gives NULL for anything but an object. */
int channel_read(int socket, char text[static CHANNEL_MAX_MESSAGE], int *fd);
json_object *channel_parse(const char *text);
