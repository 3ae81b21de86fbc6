/* decode.h - cuts a stream of bytes into lines, whatever ends them.
 *
 * UTF-16 becomes UTF-8. Other bytes pass as they are, except that NUL goes. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_DECODE_H
#define CLI_ANALYZE_TEXT_MARKUP_DECODE_H

#include <stddef.h>
#include <stdint.h>

struct decode;

/* line may overwrite text, which has at most RAW_LINE_MAX bytes. */
typedef void decode_fn(void *context, char *text, uint64_t number);

/* The caller frees the result after decode_end(). */
struct decode *decode_create(decode_fn *line, void *context);

/* The first bytes of a stream decide its encoding. Returns NULL, or, for every
 * part of a stream that is no text, what it is, like "a binary file". */
const char *decode_add(struct decode *decode, const char *bytes, size_t size);

/* What decode_add() would say of a stream that begins with bytes. */
const char *decode_refusal(const char *bytes, size_t size);

/* Ends the stream. Another may follow. */
void decode_end(struct decode *decode);

#endif
