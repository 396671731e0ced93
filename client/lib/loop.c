#include "lib/loop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "lib/connection.h"
#include "lib/ticket.h"
#include "lib/watch.h"

static void raise_flag(const gpc_client *client, int fd)
{
    if (!client_is_inherited(client))
        eventfd_write(fd, 1);
}

void loop_nudge(gpc_client *client)
{
    if (client->polling)
        raise_flag(client, client->nudge_fd);
}

void loop_announce(gpc_client *client)
{
    if (!client->announced)
        raise_flag(client, client->due_fd);
    client->announced = true;
}

void loop_read(gpc_client *client)
{
    while (client->link.bus) {
        int result = sd_bus_process(client->link.bus, NULL);
        if (result < 0 || client->link.lost)
            connection_close(client);
        if (result <= 0)
            return;
        loop_nudge(client);
    }
}

void loop_read_queued(gpc_client *client)
{
    uint64_t queued = 0;
    if (client->link.bus && sd_bus_get_n_queued_read(client->link.bus, &queued) >= 0 && queued > 0)
        loop_read(client);
}

/* One thread polls and reads for all; the others sleep until it has. */
static void poll_for_all(gpc_client *client)
{
    struct pollfd watched[] = {{client->link.socket, POLLIN, 0}, {client->nudge_fd, POLLIN, 0}};
    client->polling = true;
    pthread_mutex_unlock(&client->lock);
    poll(watched, 2, -1);
    pthread_mutex_lock(&client->lock);
    client->polling = false;
    if (watched[1].revents)
        eventfd_read(client->nudge_fd, &(eventfd_t){0});
    loop_read(client);
    pthread_cond_broadcast(&client->polled);
}

void loop_wait(gpc_client *client, const bool *flag)
{
    unsigned generation = client->generation;
    loop_read_queued(client);
    while (!*flag && generation == client->generation) {
        if (client->polling)
            pthread_cond_wait(&client->polled, &client->lock);
        else
            poll_for_all(client);
    }
}

int gpc_fd(const gpc_client *client)
{
    return client->epoll_fd;
}

int gpc_dispatch(gpc_client *client)
{
    HOLD_LOCK(client);
    if (client_is_inherited(client))
        return connection_use(client, NULL, NULL); /* for its error */
    loop_read(client);
    eventfd_read(client->due_fd, &(eventfd_t){0});
    client->announced = false;
    watch_deliver(client);
    ticket_deliver(client);
    return 0;
}
