/* mime.h - the text within a saved mail. Any other text passes through.
 *
 * Drops headers, decodes quoted-printable and base64, and leaves out binary
 * attachments and the HTML twin of a plain part. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_MIME_H
#define CLI_ANALYZE_TEXT_MARKUP_MIME_H

#include "cli/analyze/text/markup/markup.h"

struct mime;

/* markup must outlast the result. */
struct mime *mime_create(struct markup *markup);

void mime_destroy(struct mime *mime);

/* Shows the bytes that the next lines come from, since a paste may be
 * quoted-printable without a header that says so. */
void mime_preview(struct mime *mime, const char *bytes, size_t size);

/* A decode_fn, whose context is the mime. */
void mime_add(void *context, char *text, uint64_t number);

/* Ends a source. */
void mime_end(struct mime *mime);

#endif
