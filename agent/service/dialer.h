/* dialer.h - makes a TCP connection on a thread, as a name server may block. */
#ifndef AGENT_DIALER_H
#define AGENT_DIALER_H

#include "common/base/mailbox.h"

/* Later calls done on the event loop, once: with a socket that it takes over,
 * or with -1 and the reason. */
void dialer_dial(struct mailbox *mailbox, const char *address,
                 void (*done)(void *owner, int fd, const char *failure),
                 void *owner);

#endif
