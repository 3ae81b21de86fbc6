/* tls.h - TLS 1.3 in which the cluster key is each side's only credential.
 * There are no certificates, trust roots or tickets. */
#ifndef COMMON_TLS_H
#define COMMON_TLS_H

#include <event2/bufferevent.h>
#include <stdbool.h>

#include "common/wire/keyfile.h"

struct tls;

/* Returns NULL on failure. */
struct tls *tls_create(const struct keyfile *file, struct error *err);

/* Streams may outlive it. Accepts NULL. */
void tls_destroy(struct tls *tls);

/* Takes over fd, a connected socket. The stream carries nothing until a
 * handshake with the key is complete. */
struct bufferevent *tls_open(struct tls *tls, struct event_base *base, int fd,
                             bool as_server);

/* Why a stream of tls_open() failed, or NULL if TLS was not the cause. */
const char *tls_explain(struct bufferevent *stream);

#endif
