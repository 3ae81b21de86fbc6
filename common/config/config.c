#include "common/config/config.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/config/file.h"
#include "common/config/keys.h"
#include "common/config/site.h"
#include "common/config/value.h"

/* A report must be allowed to come a whole interval late. */
#define STALE_INTERVALS 2

/* What was given for one key. */
struct given {
    char *value; /* NULL if nothing was */
    size_t line; /* 0 for an override */
};

struct loader {
    struct config *config;
    const char *path;
    struct given *given; /* parallel to keys, once for each web hook */
};

static char *copy_trimmed(const char *text, size_t length)
{
    static const char spaces[] = " \t\r\n";

    for (; length > 0 && strchr(spaces, *text); length--)
        text++;
    while (length > 0 && strchr(spaces, text[length - 1]))
        length--;
    return xcheck(strndup(text, length));
}

/* The key as it is for the web hook in slot. */
static struct key key_in(const struct key *key, size_t slot)
{
    struct key moved = *key;

    moved.offset += slot * sizeof(struct webhook_config);
    return moved;
}

static void store_presets(struct config *config, bool named, size_t slot)
{
    struct error err;

    for (size_t i = 0; i < key_count; i++) {
        struct key key = key_in(&keys[i], slot);

        if (key.preset && key_is_named(&key) == named &&
            value_store(config, &key, key.preset, &err) < 0)
            assert(!"a key's preset is invalid");
    }
}

/* The slot of the web hook that a key names, which may be new, or -1. */
static int find_webhook(struct config *config, const char *key,
                        struct error *err)
{
    char name[sizeof(config->webhooks[0].name)] = "";
    const char *given = key + strlen(KEY_WEBHOOKS);
    size_t length = strcspn(given, ".");
    size_t slot = 0;

    for (size_t i = 0; i < length && i < sizeof(name) - 1; i++)
        name[i] = (char)tolower((unsigned char)given[i]);
    if (!length ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != length)
        return error_set(
            err, "%.80s: a web hook's name is 1 to %zu letters, digits, - or _",
            key, sizeof(name) - 1);
    while (slot < config->webhook_count &&
           strcmp(config->webhooks[slot].name, name) != 0)
        slot++;
    if (slot == CONFIG_MAX_WEBHOOKS)
        return error_set(err, "%s: there may be %d web hooks at most", key,
                         CONFIG_MAX_WEBHOOKS);
    if (slot == config->webhook_count) {
        memcpy(config->webhooks[config->webhook_count++].name, name,
               sizeof(name));
        store_presets(config, true, slot);
    }
    return (int)slot;
}

static int set_key(void *owner, const char *name, const char *text, size_t line,
                   struct error *err)
{
    struct loader *loader = owner;
    const struct key *key = key_find(name);
    struct given *given;
    struct error expected;
    struct key moved;
    char *value;
    int slot = 0;

    if (!key)
        return error_set(err, "unknown key '%.80s'; the nearest is %s", name,
                         key_nearest(name)->name);
    if (!key_is_named(key))
        name = key->name;
    else if ((slot = find_webhook(loader->config, name, err)) < 0)
        return -1;
    moved = key_in(key, slot);
    given = &loader->given[slot * key_count + (key - keys)];
    if (line && given->line)
        return error_set(err, "%s is set twice, first on line %zu", name,
                         given->line);
    value = copy_trimmed(text, strlen(text));
    if (value_store(loader->config, &moved, value, &expected) < 0) {
        if (key->type == KEY_URL)
            error_set(err, "%s: expected %s", name, expected.text);
        else
            error_set(err, "%s: expected %s, not '%.80s'", name, expected.text,
                      value);
        free(value);
        return -1;
    }
    free(given->value);
    *given = (struct given){value, line};
    return 0;
}

static int set_override(struct loader *loader, const char *setting,
                        struct error *err)
{
    const char *equals = strchr(setting, '=');
    struct error why;
    char *name;
    int rc;

    if (!equals)
        return error_set(err, "--set %.80s: expected KEY=VALUE", setting);
    name = copy_trimmed(setting, (size_t)(equals - setting));
    rc = set_key(loader, name, equals + 1, 0, &why);
    free(name);
    return rc < 0 ? error_set(err, "--set: %s", why.text) : 0;
}

static char *short_host_name(void)
{
    struct utsname host;

    if (uname(&host) < 0 || strcspn(host.nodename, ".") == 0)
        return xstrdup("localhost");
    return xcheck(strndup(host.nodename, strcspn(host.nodename, ".")));
}

static struct config *create_default(void)
{
    struct config *config = xcalloc(1, sizeof(*config));

    store_presets(config, false, 0);
    config->node = short_host_name();
    config->settings =
        xcalloc(key_count * CONFIG_MAX_WEBHOOKS, sizeof(*config->settings));
    return config;
}

static size_t line_of(const struct loader *loader, const char *name)
{
    return loader->given[key_find(name) - keys].line;
}

static int check_staleness(const struct loader *loader, struct error *err)
{
    int64_t stale_ms = loader->config->detect.stale_after_ms;
    int64_t interval_ms = loader->config->agent.interval_ms;
    size_t line = line_of(loader, "detect.stale_after");
    struct error why;

    if (stale_ms >= STALE_INTERVALS * interval_ms)
        return 0;
    error_set(&why,
              "detect.stale_after (%gs) must be at least %d times "
              "agent.interval (%gs), or fresh reports would count as stale",
              (double)stale_ms / 1000, STALE_INTERVALS,
              (double)interval_ms / 1000);
    if (!line)
        line = line_of(loader, "agent.interval");
    if (!line)
        return error_set(err, "--set: %s", why.text);
    return error_set(err, "%s:%zu: %s", loader->path, line, why.text);
}

static int check_webhook(const struct loader *loader, size_t slot,
                         struct error *err)
{
    const struct webhook_config *webhook = &loader->config->webhooks[slot];
    size_t line = 0;
    struct error why;

    if (!webhook->url != !webhook->url_file)
        return 0;
    error_set(&why, KEY_WEBHOOKS "%s needs either url or url_file%s",
              webhook->name, webhook->url ? ", not both" : "");
    for (size_t i = 0; i < key_count && !line; i++)
        line = key_is_named(&keys[i]) ? loader->given[slot * key_count + i].line
                                      : 0;
    if (!line)
        return error_set(err, "--set: %s", why.text);
    return error_set(err, "%s:%zu: %s", loader->path, line, why.text);
}

static int check_site(const struct loader *loader, struct error *err)
{
    struct error why;
    struct site site;
    size_t line;

    if (site_read(&loader->config->web, &site, &why) == 0)
        return 0;
    line = line_of(loader, *site.listen ? "web.url" : "web.listen");
    if (!line)
        return error_set(err, "--set: %s", why.text);
    return error_set(err, "%s:%zu: %s", loader->path, line, why.text);
}

static char *setting_text(const struct config *config, size_t index,
                          const char *value)
{
    const struct key *key = &keys[index % key_count];

    if (!key_is_named(key))
        return xasprintf("%s=%s", key->name, value);
    return xasprintf(KEY_WEBHOOKS "%s.%s=%s",
                     config->webhooks[index / key_count].name,
                     key->name + strlen(KEY_WEBHOOK), value);
}

struct config *config_load(const char *path, char *const *overrides,
                           size_t override_count, struct error *err)
{
    struct config *config = create_default();
    struct loader loader = {
        config, path,
        xcalloc(key_count * CONFIG_MAX_WEBHOOKS, sizeof(struct given))};
    int rc = path ? config_file_read(path, set_key, &loader, err) : 0;

    for (size_t i = 0; rc == 0 && i < override_count; i++)
        rc = set_override(&loader, overrides[i], err);
    if (rc == 0)
        rc = check_staleness(&loader, err);
    if (rc == 0)
        rc = check_site(&loader, err);
    for (size_t i = 0; rc == 0 && i < config->webhook_count; i++)
        rc = check_webhook(&loader, i, err);
    for (size_t i = 0; i < key_count * CONFIG_MAX_WEBHOOKS; i++) {
        if (loader.given[i].value)
            config->settings[config->setting_count++] =
                setting_text(config, i, loader.given[i].value);
        free(loader.given[i].value);
    }
    free(loader.given);
    if (rc == 0)
        return config;
    config_destroy(config);
    return NULL;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    for (const struct key *key = keys; key < keys + key_count; key++) {
        size_t slots = key_is_named(key) ? config->webhook_count : 1;

        if (key->type != KEY_TEXT && key->type != KEY_LIST &&
            key->type != KEY_COMMAND && key->type != KEY_URL)
            continue;
        for (size_t slot = 0; slot < slots; slot++)
            free(*(char **)((char *)config + key_in(key, slot).offset));
    }
    for (size_t i = 0; i < config->setting_count; i++)
        free(config->settings[i]);
    free(config->settings);
    free(config);
}

bool config_is_given(const struct config *config, const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < config->setting_count; i++)
        if (strncmp(config->settings[i], name, length) == 0 &&
            config->settings[i][length] == '=')
            return true;
    return false;
}

int config_to_memory(const struct config *config, const char *prefix)
{
    json_t *settings = xcheck(json_object());
    int fd = memfd_create("settings", MFD_CLOEXEC);

    for (size_t i = 0; i < config->setting_count; i++) {
        char *key = xstrdup(config->settings[i]);
        char *value = key;

        if (text_starts_with(strsep(&value, "="), prefix))
            json_object_set_new(settings, key, json_string(value));
        free(key);
    }
    if (fd >= 0 && json_dumpfd(settings, fd, 0) < 0) {
        close(fd);
        fd = -1;
    }
    json_decref(settings);
    return fd;
}

const char *config_service_file(void)
{
    static const char path[] = "/etc/jobpulse/jobpulse.yaml";

    return access(path, F_OK) == 0 || errno != ENOENT ? path : NULL;
}
