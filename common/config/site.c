#include "common/config/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/wire/address.h"

/* Each would end a link, in a browser or in a chat message. */
#define NOT_IN_URL "?#@<>|`\"\\&"

static int read_address(const char *text, struct address *address,
                        struct error *err)
{
    bool port_alone = text[strspn(text, "0123456789")] == '\0';
    char *whole = xasprintf("%s%s", port_alone ? "127.0.0.1:" : "", text);
    int rc = address_parse_or(whole, SITE_DEFAULT_PORT, address, err);

    free(whole);
    if (rc < 0)
        return error_set(
            err, "web.listen: expected HOST:PORT, a port or off, not '%.80s'",
            text);
    /* Another user could hold the name's other address, and be sent tokens. */
    if (text_matches("localhost", ",", address->host))
        strcpy(address->host, "127.0.0.1");
    return 0;
}

static void join(char *out, size_t size, const char *host, const char *port)
{
    bool bracket = strchr(host, ':');

    snprintf(out, size, "%s%s%s:%s", bracket ? "[" : "", host,
             bracket ? "]" : "", port);
}

static int take_url(const char *url, struct site *site, struct error *err)
{
    size_t length = strlen(url);

    if (length > SITE_MAX_URL_BYTES || strpbrk(url, NOT_IN_URL))
        return error_set(err,
                         "web.url: expected only a host and a path, such as "
                         "https://hpc.example.org/jobpulse/, of up to %d bytes",
                         SITE_MAX_URL_BYTES);
    snprintf(site->url, sizeof(site->url), "%s%s", url,
             url[length - 1] == '/' ? "" : "/");
    return 0;
}

int site_read(const struct web_config *config, struct site *site,
              struct error *err)
{
    char authority[sizeof(site->listen)];
    struct address address;
    struct utsname host;
    bool anywhere;

    *site = (struct site){
        .off = text_matches("off,no,false,none", ",", config->listen)};
    if (site->off)
        return 0;
    if (read_address(config->listen, &address, err) < 0)
        return -1;
    join(site->listen, sizeof(site->listen), address.host, address.port);
    site->loopback = text_matches("127.*,::1", ",", address.host);
    if (config->url)
        return take_url(config->url, site, err);
    anywhere = text_matches("[*],0.0.0.0,::", ",", address.host);
    join(authority, sizeof(authority),
         anywhere && uname(&host) == 0 ? host.nodename : address.host,
         address.port);
    snprintf(site->url, sizeof(site->url), "http://%s/", authority);
    return 0;
}

const char *site_path(const struct site *site)
{
    return site->off ? "/" : strchr(strstr(site->url, "//") + 2, '/');
}
