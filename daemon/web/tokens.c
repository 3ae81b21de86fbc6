#include "daemon/web/tokens.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A token is in hex: the uid, the time, and 160 bits of their HMAC. */
enum {
    UID_DIGITS = 8,
    TIME_DIGITS = 16,
    CLAIM_DIGITS = UID_DIGITS + TIME_DIGITS,
};

int tokens_init(struct tokens *tokens, struct error *err)
{
    if (RAND_bytes(tokens->secret, sizeof(tokens->secret)) != 1)
        return error_set(err, "making a secret for tokens: no random bytes");
    return 0;
}

void tokens_issue(const struct tokens *tokens, const struct token_claim *claim,
                  char text[TOKEN_SIZE])
{
    unsigned char seal[EVP_MAX_MD_SIZE];
    const unsigned char *byte = seal;

    snprintf(text, TOKEN_SIZE, "%0*" PRIx32 "%0*" PRIx64, UID_DIGITS,
             claim->uid, TIME_DIGITS, (uint64_t)claim->expires_ms);
    xcheck(HMAC(EVP_sha256(), tokens->secret, sizeof(tokens->secret),
                (const unsigned char *)text, CLAIM_DIGITS, seal, NULL));
    for (size_t at = CLAIM_DIGITS; at + 2 < TOKEN_SIZE; at += 2)
        snprintf(text + at, TOKEN_SIZE - at, "%02x", *byte++);
}

static uint64_t read_hex(const char *text, size_t digits)
{
    char copy[TIME_DIGITS + 1] = "";

    memcpy(copy, text, digits);
    return strtoull(copy, NULL, 16);
}

enum token_verdict tokens_check(const struct tokens *tokens, const char *text,
                                int64_t now_ms, struct token_claim *claim)
{
    char expected[TOKEN_SIZE];

    if (strlen(text) != TOKEN_SIZE - 1)
        return TOKEN_UNKNOWN;
    claim->uid = (uint32_t)read_hex(text, UID_DIGITS);
    claim->expires_ms = (int64_t)read_hex(text + UID_DIGITS, TIME_DIGITS);
    tokens_issue(tokens, claim, expected);
    if (CRYPTO_memcmp(text, expected, TOKEN_SIZE) != 0)
        return TOKEN_UNKNOWN;
    return now_ms < claim->expires_ms ? TOKEN_GOOD : TOKEN_EXPIRED;
}
