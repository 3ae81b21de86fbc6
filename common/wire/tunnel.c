#include "common/wire/tunnel.h"

#include <assert.h>
#include <openssl/evp.h>
#include <string.h>

#define PREFIX "@jobpulse "
#define MAX_DIGITS ((size_t)TUNNEL_LINE_BYTES / 3 * 4)
/* Past this, what has no end of line is dropped. */
#define MAX_PENDING_BYTES (1 << 20)

void tunnel_write(struct evbuffer *output, const char *tasks, const void *bytes,
                  size_t size)
{
    unsigned char digits[MAX_DIGITS + 1];

    assert(size <= TUNNEL_LINE_BYTES);
    EVP_EncodeBlock(digits, bytes, (int)size);
    evbuffer_add_printf(output, PREFIX "%s %s\n", tasks, digits);
}

static bool decode(const char *digits, struct tunnel_line *line)
{
    size_t length = strlen(digits);
    size_t padding = length - strcspn(digits, "=");
    int size;

    if (length > MAX_DIGITS || padding > 2)
        return false;
    size = EVP_DecodeBlock(line->bytes, (const unsigned char *)digits,
                           (int)length);
    line->size = (size_t)size - padding;
    return size >= (int)padding;
}

bool tunnel_read(struct evbuffer *input, struct tunnel_line *line)
{
    char *tasks, *space;

    line->text = evbuffer_readln(input, NULL, EVBUFFER_EOL_CRLF);
    line->tasks = NULL;
    if (!line->text) {
        if (evbuffer_get_length(input) > MAX_PENDING_BYTES)
            evbuffer_drain(input, evbuffer_get_length(input));
        return false;
    }
    /* A prolog's last words may lack their end of line. */
    tasks = strstr(line->text, PREFIX);
    space = tasks ? strchr(tasks + strlen(PREFIX), ' ') : NULL;
    if (space && decode(space + 1, line)) {
        *space = '\0';
        line->tasks = tasks + strlen(PREFIX);
    }
    return true;
}
