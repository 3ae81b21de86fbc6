/* keys.h - the one table of configuration keys.
 *
 * A new key needs a field in config.h, a row in keys.c, and an entry in
 * etc/jobpulse.yaml and docs/configuration.md, which a test compares. */
#ifndef COMMON_CONFIG_KEYS_H
#define COMMON_CONFIG_KEYS_H

#include <stdbool.h>
#include <stddef.h>

enum key_type {
    KEY_DURATION, /* int64_t, in milliseconds */
    KEY_SIZE,     /* int64_t, in bytes */
    KEY_NUMBER,   /* double */
    KEY_BOOL,     /* bool */
    KEY_CHOICE,   /* an enum: the index into choices */
    KEY_TEXT,     /* char *, owned by the configuration */
    KEY_LIST,     /* likewise: items with a comma between them */
    KEY_COMMAND,  /* likewise, as in template.h; NULL if it is empty */
    KEY_URL,      /* likewise: http or https, and never shown */
};

/* Keys that begin so exist once for each name that is put in NAME's place. */
#define KEY_WEBHOOKS "webhooks."
#define KEY_WEBHOOK KEY_WEBHOOKS "NAME."

struct key {
    const char *name;
    enum key_type type;
    size_t offset; /* of the field in struct config */
    /* As a user would write them. A NULL preset depends on the machine, or
     * leaves the field NULL. */
    const char *preset;
    const char *least, *most;   /* of a duration, size or number */
    const char *const *choices; /* also of a list; ends with NULL */
    const char *help;
};

extern const struct key keys[];
extern const size_t key_count;

/* The kinds of incident that may be acted on. Ends with NULL. */
extern const char *const key_action_kinds[];

/* The kinds of incident. Ends with NULL. */
extern const char *const key_kinds[];

/* Whether key has a NAME. Its offset is then that of the first web hook. */
bool key_is_named(const struct key *key);

/* Ignores letter case. NULL if there is no such key. */
const struct key *key_find(const char *name);

/* Whether there are keys that begin with name and a dot. */
bool key_is_section(const char *name);

/* The key that name was most likely meant to be. Never NULL. */
const struct key *key_nearest(const char *name);

#endif
