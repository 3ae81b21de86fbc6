#include "agent/service/dialer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/bell.h"
#include "common/wire/address.h"

struct call {
    struct mailbox *mailbox;
    char *address;
    void (*done)(void *owner, int fd, const char *failure);
    void *owner;
    int fd;
    struct error failure;
};

static void deliver(void *argument)
{
    struct call *call = argument;

    call->done(call->owner, call->fd, call->failure.text);
    free(call->address);
    free(call);
}

static int connect_to(const struct addrinfo *address, struct error *err)
{
    const struct timeval timeout = {.tv_sec = 5};
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
        address_tune_socket(fd);
        if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
            return fd;
    }
    error_set(err, "%s", strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static void *dial(void *argument)
{
    struct call *call = argument;
    struct addrinfo *list = address_resolve(call->address, &call->failure);

    for (struct addrinfo *each = list; each && call->fd < 0;
         each = each->ai_next)
        call->fd = connect_to(each, &call->failure);
    if (list)
        freeaddrinfo(list);
    mailbox_post(call->mailbox, deliver, call);
    return NULL;
}

void dialer_dial(struct mailbox *mailbox, const char *address,
                 void (*done)(void *owner, int fd, const char *failure),
                 void *owner)
{
    struct call *call = xcalloc(1, sizeof(*call));
    pthread_t thread;

    *call = (struct call){mailbox, xstrdup(address), done, owner, -1, {""}};
    if (bell_start_thread(&thread, dial, call) == 0) {
        pthread_detach(thread);
        return;
    }
    error_set(&call->failure, "%s", strerror(errno));
    mailbox_post(mailbox, deliver, call);
}
