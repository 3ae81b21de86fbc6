/* endpoint.h - a web hook's settings, with its files read. */
#ifndef DAEMON_ENDPOINT_H
#define DAEMON_ENDPOINT_H

#include "common/config/config.h"

#define ENDPOINT_MAX_SECRET_BYTES 64

struct endpoint {
    char *url;  /* may hold a secret: never show it */
    char *host; /* safe to show */
    char *ca_file;
    enum webhook_format format; /* never WEBHOOK_AUTO */
    int64_t timeout_ms;
    unsigned char secret[ENDPOINT_MAX_SECRET_BYTES + 2];
    size_t secret_size; /* 0 for unsigned requests */
};

/* Returns NULL on failure. */
struct endpoint *endpoint_create(const struct webhook_config *config,
                                 struct error *err);

/* Accepts NULL. */
void endpoint_destroy(struct endpoint *endpoint);

/* The value of the header webhook-signature. The caller frees it. */
char *endpoint_sign(const struct endpoint *endpoint, const char *id,
                    int64_t seconds, const char *body);

#endif
