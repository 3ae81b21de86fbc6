/* value.h - reads the text of a setting as its key's type. */
#ifndef COMMON_CONFIG_VALUE_H
#define COMMON_CONFIG_VALUE_H

#include "common/config/config.h"
#include "common/config/keys.h"

/* Reads a duration such as "90", "1.5s", "500 ms" or "1h30m". */
bool value_to_duration(const char *text, int64_t *ms);

/* Returns 0 if text looks like a web hook's URL, or -1 with what was expected
 * in err. */
int value_check_url(const char *text, struct error *err);

/* Sets key's field from text, which has no space around it. Returns 0, or -1
 * with what was expected in err and config unchanged. */
int value_store(struct config *config, const struct key *key, const char *text,
                struct error *err);

#endif
