#include "daemon/web/tokens.h"

#include "tests/unit/unit.h"

static void a_token_names_its_user_until_its_time(UNUSED void **state)
{
    struct token_claim claim;
    struct tokens tokens;
    char text[TOKEN_SIZE];

    assert_int_equal(tokens_init(&tokens, NULL), 0);
    tokens_issue(&tokens, &(struct token_claim){UINT32_MAX - 1, 5000}, text);
    assert_int_equal(tokens_check(&tokens, text, 4999, &claim), TOKEN_GOOD);
    assert_int_equal(claim.uid, UINT32_MAX - 1);
    assert_int_equal(tokens_check(&tokens, text, 5000, &claim), TOKEN_EXPIRED);
    assert_int_equal(tokens_init(&tokens, NULL), 0);
    assert_int_equal(tokens_check(&tokens, text, 0, &claim), TOKEN_UNKNOWN);
}

static void any_change_spoils_a_token(UNUSED void **state)
{
    struct token_claim claim;
    struct tokens tokens;
    char text[TOKEN_SIZE];

    assert_int_equal(tokens_init(&tokens, NULL), 0);
    tokens_issue(&tokens, &(struct token_claim){1000, 5000}, text);
    for (size_t i = 0; i < TOKEN_SIZE - 1; i++) {
        char kept = text[i];

        for (int byte = 0; byte < 256; byte++) {
            text[i] = (char)byte;
            assert_int_equal(tokens_check(&tokens, text, 0, &claim),
                             text[i] == kept ? TOKEN_GOOD : TOKEN_UNKNOWN);
        }
        text[i] = kept;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_names_its_user_until_its_time),
        cmocka_unit_test(any_change_spoils_a_token),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
