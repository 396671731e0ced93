#include "wire/channel.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} fd_control;

json_object *channel_message(const char *type)
{
    json_object *message = json_object_new_object();
    json_set_string(message, "type", type);
    return message;
}

int channel_send(int socket, json_object *message, int fd)
{
    size_t length;
    const char *text = json_object_to_json_string_length(message, JSON_C_TO_STRING_PLAIN, &length);
    if (length >= CHANNEL_MAX_MESSAGE)
        return -EMSGSIZE;

    struct msghdr header = {.msg_iov = &(struct iovec){(void *)text, length}, .msg_iovlen = 1};
    fd_control control = {.space = {0}};
    if (fd >= 0) {
        control.header =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int channel_read(int socket, char text[static CHANNEL_MAX_MESSAGE], int *fd)
{
    fd_control control;
    struct msghdr header = {
        .msg_iov = &(struct iovec){text, CHANNEL_MAX_MESSAGE - 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_LEN(sizeof(int)), /* the kernel drops any further fd */
    };
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    if (length <= 0)
        return length == 0 || errno == ECONNRESET ? 0 : -errno;

    CLEANUP(close_fd) int received = -1;
    if (CMSG_FIRSTHDR(&header) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&received, CMSG_DATA(&control.header), sizeof received);

    text[length] = '\0';
    if (fd) {
        *fd = received;
        received = -1;
    }
    return 1;
}

json_object *channel_parse(const char *text)
{
    static GPrivate own_tokener = G_PRIVATE_INIT((GDestroyNotify)json_tokener_free);
    json_tokener *tokener = g_private_get(&own_tokener);
    if (!tokener)
        g_private_set(&own_tokener, tokener = json_tokener_new());
    AUTO_JSON *parsed = json_tokener_parse_ex(tokener, text, -1);
    json_tokener_reset(tokener);
    return json_object_is_type(parsed, json_type_object) ? json_object_get(parsed) : NULL;
}

int channel_receive(int socket, json_object **message, int *fd)
{
    char text[CHANNEL_MAX_MESSAGE];
    int r = channel_read(socket, text, fd);
    if (r <= 0 || (*message = channel_parse(text)))
        return r;
    if (fd)
        close_fd(fd);
    return -EBADMSG;
}
