#include "common/wire/address.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"

#define HOST_CHARACTERS                                                        \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%*"

int address_parse(const char *text, struct address *address, struct error *err)
{
    return address_parse_or(text, ADDRESS_DEFAULT_PORT, address, err);
}

int address_parse_or(const char *text, const char *port,
                     struct address *address, struct error *err)
{
    const char *host = text + (*text == '[');
    const char *end = strchr(host, *text == '[' ? ']' : ':');
    const char *rest;
    uint64_t number;

    if (!end || (host == text && strchr(end + 1, ':')))
        end = host + strlen(host);
    rest = end + (*end == ']');
    if (*rest == ':')
        port = rest + 1;
    if (end == host || (*rest && *rest != ':') ||
        (host != text) != (*end == ']') ||
        end - host >= (int)sizeof(address->host) ||
        strspn(host, HOST_CHARACTERS) < (size_t)(end - host) ||
        !text_to_number(port, UINT16_MAX, &number) || number == 0)
        return error_set(err, "'%.80s' is not HOST or HOST:PORT", text);
    snprintf(address->host, sizeof(address->host), "%.*s", (int)(end - host),
             host);
    snprintf(address->port, sizeof(address->port), "%u", (uint16_t)number);
    return 0;
}

struct addrinfo *address_resolve(const char *text, struct error *err)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *list = NULL;
    struct address address;
    int code;

    if (address_parse(text, &address, err) < 0)
        return NULL;
    code = getaddrinfo(text_equal(address.host, "*") ? NULL : address.host,
                       address.port, &hints, &list);
    if (code == 0)
        return list;
    error_set(err, "looking up %s: %s", address.host, gai_strerror(code));
    return NULL;
}

void address_tune_socket(int fd)
{
    static const int options[][3] = {
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 30},
        {IPPROTO_TCP, TCP_KEEPINTVL, 10},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, 45000},
        {IPPROTO_TCP, TCP_NODELAY, 1},
    };

    for (size_t i = 0; i < COUNT_OF(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2],
                   sizeof(int));
}
