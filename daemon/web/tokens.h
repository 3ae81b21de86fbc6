/* tokens.h - signed tokens that name a user until a time. None is stored, and
 * they say nothing of rights, which are looked up at each use. */
#ifndef DAEMON_TOKENS_H
#define DAEMON_TOKENS_H

#include <stdint.h>

#include "common/base/error.h"

#define TOKEN_SIZE 65

struct tokens {
    unsigned char secret[32];
};

struct token_claim {
    uint32_t uid;
    int64_t expires_ms; /* on the monotonic clock */
};

enum token_verdict {
    TOKEN_GOOD,
    TOKEN_EXPIRED,
    TOKEN_UNKNOWN,
};

/* Makes a new secret. Returns 0 or -1. */
int tokens_init(struct tokens *tokens, struct error *err);

void tokens_issue(const struct tokens *tokens, const struct token_claim *claim,
                  char text[TOKEN_SIZE]);

/* Takes the same time wherever text differs from a true token. claim counts
 * only if the token is good. */
enum token_verdict tokens_check(const struct tokens *tokens, const char *text,
                                int64_t now_ms, struct token_claim *claim);

#endif
