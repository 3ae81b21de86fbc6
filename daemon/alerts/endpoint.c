#include "daemon/alerts/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/config/value.h"

#define MAX_FILE_BYTES 4096
#define MIN_SECRET_BYTES 24
#define SECRET_PREFIX "whsec_"
#define BASE64                                                                 \
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
#define SPACES " \t\r\n"
#define BOM "\xef\xbb\xbf"
#define ALERTMANAGER_PATH "/api/v2/alerts"

/* The file's text without the space around it, inside buffer, or NULL. */
static char *read_private(const char *path, char buffer[MAX_FILE_BYTES],
                          struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool found = fd >= 0 && fstat(fd, &status) == 0;
    ssize_t size = -1;

    if (found && (!S_ISREG(status.st_mode) || status.st_size >= MAX_FILE_BYTES))
        error_set(err, "%s is not a file of under %d bytes", path,
                  MAX_FILE_BYTES);
    else if (found && (status.st_mode & S_IRWXO))
        error_set(err, "others can use %s: chmod 640 it", path);
    else if (!found || (size = read(fd, buffer, MAX_FILE_BYTES - 1)) < 0)
        error_set(err, "reading %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    if (size < 0)
        return NULL;
    while (size > 0 && strchr(SPACES, buffer[size - 1]))
        size--;
    buffer[size] = '\0';
    buffer += text_starts_with(buffer, BOM) ? strlen(BOM) : 0;
    return buffer + strspn(buffer, SPACES);
}

/* text has room for the padding that it may lack. */
static bool decode_secret(struct endpoint *endpoint, char *text)
{
    size_t digits = strspn(text, BASE64);
    size_t size = digits * 3 / 4;

    if (text[digits + strspn(text + digits, "=")] || digits % 4 == 1 ||
        size < MIN_SECRET_BYTES || size > ENDPOINT_MAX_SECRET_BYTES)
        return false;
    while (digits % 4)
        text[digits++] = 'A';
    endpoint->secret_size = size;
    return EVP_DecodeBlock(endpoint->secret, (unsigned char *)text,
                           (int)digits) > 0;
}

static int load_secret(struct endpoint *endpoint, const char *path,
                       struct error *err)
{
    char buffer[MAX_FILE_BYTES + 4];
    char *text = read_private(path, buffer, err);
    int rc = text ? 0 : -1;

    if (text && (!text_starts_with(text, SECRET_PREFIX) ||
                 !decode_secret(endpoint, text + strlen(SECRET_PREFIX))))
        rc = error_set(err,
                       "%s: expected " SECRET_PREFIX
                       " and the base64 of %d to %d bytes",
                       path, MIN_SECRET_BYTES, ENDPOINT_MAX_SECRET_BYTES);
    explicit_bzero(buffer, sizeof(buffer));
    return rc;
}

static int load_url(struct endpoint *endpoint,
                    const struct webhook_config *config, struct error *err)
{
    char buffer[MAX_FILE_BYTES];
    const char *url =
        config->url ? config->url : read_private(config->url_file, buffer, err);
    struct error expected;
    const char *host;
    size_t length;

    if (!url)
        return -1;
    if (value_check_url(url, &expected) < 0)
        return error_set(err, "%s: expected %s", config->url_file,
                         expected.text);
    host = strstr(url, "//") + 2;
    length = strcspn(host, "/?#");
    /* A password may hold a slash, and must not pass for the host then. */
    if (strchr(host + length, '@') && memchr(host, ':', length))
        length = strcspn(host, ":");
    for (const char *at; (at = memchr(host, '@', length)); host = at + 1)
        length -= (size_t)(at + 1 - host);
    endpoint->url = xstrdup(url);
    endpoint->host = xcheck(strndup(host, length));
    return 0;
}

static void choose_format(struct endpoint *endpoint, enum webhook_format format)
{
    const char *path = strchr(strstr(endpoint->url, "//") + 2, '/');

    if (format == WEBHOOK_AUTO)
        format =
            strcasecmp(endpoint->host, "hooks.slack.com") == 0 ? WEBHOOK_SLACK
            : strstr(endpoint->url, ALERTMANAGER_PATH) ? WEBHOOK_ALERTMANAGER
                                                       : WEBHOOK_JSON;
    endpoint->format = format;
    if (format == WEBHOOK_ALERTMANAGER && (!path || !path[1])) {
        int length =
            path ? (int)(path - endpoint->url) : (int)strlen(endpoint->url);
        char *whole =
            xasprintf("%.*s" ALERTMANAGER_PATH, length, endpoint->url);

        free(endpoint->url);
        endpoint->url = whole;
    }
}

struct endpoint *endpoint_create(const struct webhook_config *config,
                                 struct error *err)
{
    struct endpoint *endpoint = xcalloc(1, sizeof(*endpoint));
    struct error why;

    if (load_url(endpoint, config, &why) < 0 ||
        (config->secret_file &&
         load_secret(endpoint, config->secret_file, &why) < 0)) {
        error_set(err, "web hook %s: %s", config->name, why.text);
        endpoint_destroy(endpoint);
        return NULL;
    }
    choose_format(endpoint, config->format);
    endpoint->ca_file = xstrdup(config->ca_file);
    endpoint->timeout_ms = config->timeout_ms;
    return endpoint;
}

void endpoint_destroy(struct endpoint *endpoint)
{
    if (!endpoint)
        return;
    explicit_bzero(endpoint->secret, sizeof(endpoint->secret));
    free(endpoint->url);
    free(endpoint->host);
    free(endpoint->ca_file);
    free(endpoint);
}

char *endpoint_sign(const struct endpoint *endpoint, const char *id,
                    int64_t seconds, const char *body)
{
    char *content = xasprintf("%s.%" PRId64 ".%s", id, seconds, body);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned char text[2 * EVP_MAX_MD_SIZE];
    unsigned size = 0;

    xcheck(HMAC(EVP_sha256(), endpoint->secret, (int)endpoint->secret_size,
                (unsigned char *)content, strlen(content), digest, &size));
    EVP_EncodeBlock(text, digest, (int)size);
    free(content);
    return xasprintf("v1,%s", text);
}
