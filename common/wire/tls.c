#include "common/wire/tls.h"

#include <event2/bufferevent_ssl.h>
#include <event2/util.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char identity[] = "jobpulse";
static const unsigned char cipher_id[] = {0x13, 0x01};
#define CIPHER "TLS_AES_128_GCM_SHA256"
/* The first is as strong as the cipher. After a restart the daemon shakes hands
 * with every node, and some systems prefer a curve that costs 20 times more. */
#define GROUPS "X25519:P-256:P-384:P-521"

struct tls {
    SSL_CTX *context;
};

/* The context owns a copy of the key, as it lives on in its streams. */
static int key_slot = -1;

static void free_key(void *context, void *key, CRYPTO_EX_DATA *data, int slot,
                     long number, void *pointer)
{
    (void)context;
    (void)data;
    (void)slot;
    (void)number;
    (void)pointer;
    OPENSSL_clear_free(key, KEYFILE_KEY_BYTES);
}

static SSL_SESSION *key_session(SSL *ssl)
{
    const unsigned char *key =
        SSL_CTX_get_ex_data(SSL_get_SSL_CTX(ssl), key_slot);
    const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, cipher_id);
    SSL_SESSION *session = SSL_SESSION_new();

    if (session && cipher &&
        SSL_SESSION_set1_master_key(session, key, KEYFILE_KEY_BYTES) &&
        SSL_SESSION_set_cipher(session, cipher) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **name,
                     size_t *length, SSL_SESSION **session)
{
    (void)digest;
    *name = identity;
    *length = sizeof(identity) - 1;
    *session = key_session(ssl);
    return *session != NULL;
}

/* Without a certificate, a server that finds no key cannot go on. */
static int find_key(SSL *ssl, const unsigned char *name, size_t length,
                    SSL_SESSION **session)
{
    bool ours =
        length == sizeof(identity) - 1 && !memcmp(name, identity, length);

    *session = ours ? key_session(ssl) : NULL;
    return *session != NULL;
}

/* A server may decline the key and offer a certificate instead. */
static int refuse_certificate(X509_STORE_CTX *chain, void *argument)
{
    (void)argument;
    X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
    return 0;
}

struct tls *tls_create(const struct keyfile *file, struct error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    struct tls *tls;

    if (key_slot < 0)
        key_slot = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_key);
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, CIPHER) ||
        !SSL_CTX_set_num_tickets(context, 0) ||
        !SSL_CTX_set_ex_data(
            context, key_slot,
            xcheck(OPENSSL_memdup(file->key, KEYFILE_KEY_BYTES)))) {
        SSL_CTX_free(context);
        error_set(err,
                  "this system's OpenSSL does not allow TLS 1.3 with " CIPHER);
        return NULL;
    }
    /* In FIPS mode it fails, and the system's own list stays. */
    if (!SSL_CTX_set1_groups_list(context, GROUPS))
        ERR_clear_error();
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_psk_use_session_callback(context, offer_key);
    SSL_CTX_set_psk_find_session_callback(context, find_key);
    SSL_CTX_set_cert_verify_callback(context, refuse_certificate, NULL);
    tls = xcalloc(1, sizeof(*tls));
    tls->context = context;
    return tls;
}

void tls_destroy(struct tls *tls)
{
    if (tls)
        SSL_CTX_free(tls->context);
    free(tls);
}

struct bufferevent *tls_open(struct tls *tls, struct event_base *base, int fd,
                             bool as_server)
{
    SSL *ssl = xcheck(SSL_new(tls->context));
    struct bufferevent *stream;

    SSL_set_verify(ssl, as_server ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, NULL);
    evutil_make_socket_nonblocking(fd);
    stream = xcheck(bufferevent_openssl_socket_new(
        base, fd, ssl,
        as_server ? BUFFEREVENT_SSL_ACCEPTING : BUFFEREVENT_SSL_CONNECTING,
        BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
    /* Messages are framed, so a cut connection cannot pass for a whole one. */
    bufferevent_openssl_set_allow_dirty_shutdown(stream, 1);
    return stream;
}

const char *tls_explain(struct bufferevent *stream)
{
    const SSL *ssl = bufferevent_openssl_get_ssl(stream);
    const char *reason = NULL;
    unsigned long code;

    while ((code = bufferevent_get_openssl_error(stream))) {
        if (ERR_GET_LIB(code) == ERR_LIB_SSL && !reason)
            reason = ERR_reason_error_string(code);
    }
    ERR_clear_error();
    if (!reason || strstr(reason, "unexpected eof"))
        return NULL;
    return SSL_is_init_finished(ssl) && SSL_session_reused((SSL *)ssl)
               ? reason
               : "the TLS handshake failed: the two sides do not have the same "
                 "cluster key";
}
