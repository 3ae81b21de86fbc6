/* site.h - where the dashboard is, as web.listen and web.url have it. */
#ifndef COMMON_SITE_H
#define COMMON_SITE_H

#include "common/config/config.h"

#define SITE_DEFAULT_PORT "7472"
#define SITE_MAX_URL_BYTES 256

struct site {
    bool off;         /* then the rest is empty */
    bool loopback;    /* only the daemon's own host can connect */
    char listen[272]; /* HOST:PORT or [IPV6]:PORT */
    char url[SITE_MAX_URL_BYTES + 32]; /* ends with a slash */
};

/* Without web.url, the URL is right only on the daemon's host. Returns 0, or -1
 * if either key is malformed: then listen is empty unless it is web.url. */
int site_read(const struct web_config *config, struct site *site,
              struct error *err);

/* The URL's path, which begins and ends with a slash. */
const char *site_path(const struct site *site);

#endif
