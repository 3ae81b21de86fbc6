/* mailbox.h - hands work from any thread to an event loop. */
#ifndef COMMON_MAILBOX_H
#define COMMON_MAILBOX_H

#include <event2/event.h>

struct mailbox;

/* It lasts as long as the process. Returns NULL with errno set if no descriptor
 * is left. */
struct mailbox *mailbox_create(struct event_base *base);

/* The loop will call deliver(letter), in the order of posting. */
void mailbox_post(struct mailbox *mailbox, void (*deliver)(void *letter),
                  void *letter);

#endif
