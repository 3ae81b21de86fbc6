#include "cli/analyze/text/markup/decode.h"

#include <string.h>

#include "cli/analyze/text/markup/chars.h"
#include "cli/analyze/text/piece.h"
#include "common/base/alloc.h"

#define SNIFFED 4096

enum encoding {
    UNKNOWN,
    BINARY,
    BYTES,
    UTF16_LE,
    UTF16_BE
};

struct decode {
    decode_fn *line;
    void *context;
    enum encoding encoding;
    const char *refusal;
    uint64_t number; /* of lines that have ended */
    bool after_cr;
    unsigned char unit[2];
    size_t unit_size;
    size_t length;
    char text[RAW_LINE_MAX + 1];
};

struct decode *decode_create(decode_fn *line, void *context)
{
    struct decode *decode = xcalloc(1, sizeof(*decode));

    decode->line = line;
    decode->context = context;
    return decode;
}

static const char *known_binary(const char *bytes, size_t size)
{
    static const char packed[] = "a compressed file, to be unpacked first";
    static const char picture[] = "a picture, not text";
    static const struct {
        const char *magic;
        const char *what;
    } kinds[] = {{"\177ELF", "a program or a core file, not text"},
                 {"\037\213", packed},
                 {"\3757zXZ", packed},
                 {"\050\265\057\375", packed},
                 {"BZh9", packed},
                 {"PK\003\004", packed},
                 {"\211PNG", picture},
                 {"\377\330\377", picture},
                 {"%PDF-", "a PDF file, not text"}};

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (size >= strlen(kinds[i].magic) &&
            memcmp(bytes, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return kinds[i].what;
    return NULL;
}

/* A run of NULs proves nothing: a crash leaves such holes in a log. */
static enum encoding sniff(const char *bytes, size_t size)
{
    const unsigned char *p = (const unsigned char *)bytes;
    size_t lone_nuls[2] = {0};
    size_t controls = 0;

    size = size < SNIFFED ? size : SNIFFED;
    for (size_t i = 0; i < size; i++) {
        lone_nuls[i % 2] += !p[i] && (i ^ 1) < size && p[i ^ 1];
        controls += p[i] && p[i] < ' ' && p[i] != '\033' &&
                    (p[i] < '\a' || p[i] > '\r');
    }
    if (known_binary(bytes, size))
        return BINARY;
    if ((size > 1 && p[0] == 0xff && p[1] == 0xfe) ||
        (lone_nuls[1] > size / 3 && controls <= size / 16))
        return UTF16_LE;
    if ((size > 1 && p[0] == 0xfe && p[1] == 0xff) ||
        (lone_nuls[0] > size / 3 && controls <= size / 16))
        return UTF16_BE;
    return controls + lone_nuls[0] + lone_nuls[1] > 2 + size / 20 ? BINARY
                                                                  : BYTES;
}

const char *decode_refusal(const char *bytes, size_t size)
{
    const char *known = known_binary(bytes, size);

    if (sniff(bytes, size) != BINARY)
        return NULL;
    return known ? known : "a binary file";
}

/* Hands on the first length bytes, and keeps the rest. */
static void send(struct decode *decode, size_t length)
{
    char kept = decode->text[length];
    size_t mark = decode->number == 0 && length >= 3 &&
                          memcmp(decode->text, "\357\273\277", 3) == 0
                      ? 3
                      : 0;

    decode->text[length] = '\0';
    decode->line(decode->context, decode->text + mark, decode->number + 1);
    decode->text[length] = kept;
    decode->length -= length;
    memmove(decode->text, decode->text + length, decode->length);
}

/* Where to cut a line that is too long: as mail would, so that it is rejoined.
 */
static size_t find_cut(const struct decode *decode)
{
    const char *space =
        memrchr(decode->text + RAW_LINE_MAX / 2, ' ', RAW_LINE_MAX / 2);

    return space ? (size_t)(space - decode->text) : RAW_LINE_MAX;
}

static void put(struct decode *decode, char c)
{
    bool after_cr = decode->after_cr;

    decode->after_cr = c == '\r';
    if (c == '\r' || (c == '\n' && !after_cr)) {
        send(decode, decode->length);
        decode->number++;
    } else if (c != '\n' && c != '\0') {
        if (decode->length == RAW_LINE_MAX)
            send(decode, find_cut(decode));
        decode->text[decode->length++] = c;
    }
}

/* No frame has a character beyond 16 bits, so each half of one becomes '?'. */
static void put_utf16(struct decode *decode, char byte)
{
    bool little = decode->encoding == UTF16_LE;
    char bytes[4];
    const char *end;

    decode->unit[decode->unit_size++] = byte;
    if (decode->unit_size < 2)
        return;
    decode->unit_size = 0;
    end = chars_put(bytes, decode->unit[little] << 8 | decode->unit[!little]);
    for (const char *p = bytes; p < end; p++)
        put(decode, *p);
}

const char *decode_add(struct decode *decode, const char *bytes, size_t size)
{
    if (decode->encoding == UNKNOWN && size > 0) {
        decode->encoding = sniff(bytes, size);
        decode->refusal = decode_refusal(bytes, size);
    }
    for (size_t i = 0; i < size && !decode->refusal; i++)
        if (decode->encoding == BYTES)
            put(decode, bytes[i]);
        else
            put_utf16(decode, bytes[i]);
    return decode->refusal;
}

void decode_end(struct decode *decode)
{
    if (decode->length > 0)
        send(decode, decode->length);
    decode->encoding = UNKNOWN;
    decode->refusal = NULL;
    decode->number = decode->unit_size = 0;
    decode->after_cr = false;
}
