#include "common/base/mailbox.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "common/base/alloc.h"

struct envelope {
    void (*deliver)(void *letter);
    void *letter;
    struct envelope *prev;
    struct envelope *next;
};

struct mailbox {
    pthread_mutex_t lock;
    struct envelope *posted;
    int bell;
    struct event *event;
};

static void deliver_all(evutil_socket_t bell, short events, void *argument)
{
    struct mailbox *mailbox = argument;
    struct envelope *envelope;
    eventfd_t rings;

    (void)events;
    eventfd_read(bell, &rings);
    pthread_mutex_lock(&mailbox->lock);
    envelope = mailbox->posted;
    mailbox->posted = NULL;
    pthread_mutex_unlock(&mailbox->lock);
    while (envelope) {
        struct envelope *next = envelope->next;

        envelope->deliver(envelope->letter);
        free(envelope);
        envelope = next;
    }
}

struct mailbox *mailbox_create(struct event_base *base)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct mailbox *mailbox;

    if (bell < 0)
        return NULL;
    mailbox = xcalloc(1, sizeof(*mailbox));
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->bell = bell;
    mailbox->event = xcheck(
        event_new(base, bell, EV_READ | EV_PERSIST, deliver_all, mailbox));
    event_add(mailbox->event, NULL);
    return mailbox;
}

void mailbox_post(struct mailbox *mailbox, void (*deliver)(void *letter),
                  void *letter)
{
    struct envelope *envelope = xcalloc(1, sizeof(*envelope));

    envelope->deliver = deliver;
    envelope->letter = letter;
    pthread_mutex_lock(&mailbox->lock);
    DL_APPEND(mailbox->posted, envelope);
    eventfd_write(mailbox->bell, 1);
    pthread_mutex_unlock(&mailbox->lock);
}
