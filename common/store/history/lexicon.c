#include "common/store/history/lexicon.h"

#include <string.h>

void lexicon_clear(struct lexicon *lexicon)
{
    HASH_CLEAR(hh, lexicon->by_text);
    arena_destroy(lexicon->arena);
    *lexicon = (struct lexicon){0};
}

const struct lexicon_name *lexicon_keep(struct lexicon *lexicon,
                                        const char *text, size_t length)
{
    struct lexicon_name *name;

    if (length == 0)
        return NULL;
    HASH_FIND(hh, lexicon->by_text, text, length, name);
    if (name)
        return name;
    if (!lexicon->arena)
        lexicon->arena = arena_create();
    name = arena_alloc(lexicon->arena, 1, sizeof(*name) + length + 1);
    name->text = memcpy(name + 1, text, length);
    name->index = (uint32_t)lexicon->count;
    HASH_ADD_KEYPTR(hh, lexicon->by_text, name->text, length, name);
    ARENA_APPEND(lexicon->arena, lexicon->by_index, lexicon->count, name);
    return name;
}
