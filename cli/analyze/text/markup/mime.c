#include "cli/analyze/text/markup/mime.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/markup/decode.h"
#include "common/base/text.h"

#define MAX_BOUNDARIES 8
#define MAX_BOUNDARY 80

enum transfer {
    UNSTATED,
    LITERAL,
    QUOTED,
    BASE64
};

/* What is known of the source that is being read. */
struct mail {
    bool is_mail;
    bool in_headers;
    bool looks_quoted;
    enum transfer transfer;
    bool alternative; /* the parts say the same */
    bool had_plain;
    bool unwanted;
    char boundaries[MAX_BOUNDARIES][MAX_BOUNDARY];
    size_t boundary_count;
};

struct mime {
    struct markup *markup;
    struct decode *content; /* cuts what was decoded into lines again */
    struct place place;
    bool line_open; /* the content's line began on an earlier one */
    struct mail mail;
    unsigned char decoded[RAW_LINE_MAX];
};

static void add_content(void *context, char *text, uint64_t number)
{
    struct mime *mime = context;

    (void)number;
    markup_add(mime->markup, text, mime->place);
    mime->line_open = false;
}

struct mime *mime_create(struct markup *markup)
{
    struct mime *mime = xcalloc(1, sizeof(*mime));

    mime->markup = markup;
    mime->content = decode_create(add_content, mime);
    return mime;
}

void mime_destroy(struct mime *mime)
{
    free(mime->content);
    free(mime);
}

static bool is_escape(const char *p)
{
    return p[0] == '=' && char_among(p[1], "0123456789ABCDEF") &&
           char_among(p[2], "0123456789ABCDEF");
}

/* gdb's "n=20" could be an escape, so nearly every '=' must be one, and some
 * must be beyond doubt. */
void mime_preview(struct mime *mime, const char *bytes, size_t size)
{
    size_t telling = 0;
    size_t against = 0;
    size_t column = 0;

    for (size_t i = 0; i + 3 < size; i++) {
        const char *p = bytes + i;

        column = *p == '\n' ? 0 : column + 1;
        if (*p != '=')
            continue;
        if (char_among(p[1], "\r\n"))
            *(column > 70 && column <= 76 ? &telling : &against) += 1;
        else if (!is_escape(p))
            against++;
        else
            telling += memcmp(p, "=3D", 3) == 0 || memcmp(p, "=C2=", 4) == 0 ||
                       memcmp(p, "=E2=", 4) == 0 || memcmp(p, "=09", 3) == 0;
    }
    if (telling + against > 0)
        mime->mail.looks_quoted = telling > 4 * against;
}

static void begin_part(struct mime *mime)
{
    decode_end(mime->content);
    mime->place.part++;
    mime->line_open = false;
    mime->mail.is_mail = mime->mail.in_headers = true;
    mime->mail.transfer = UNSTATED;
    mime->mail.unwanted = false;
}

static void note_boundary(struct mail *mail, const char *text)
{
    const char *value = strcasestr(text, "boundary=");
    char *boundary;
    size_t length;

    if (!value)
        return;
    value += strlen("boundary=");
    value += *value == '"';
    length = strcspn(value, "\";");
    if (length == 0 || length >= MAX_BOUNDARY)
        return;
    boundary = mail->boundaries[mail->boundary_count++ % MAX_BOUNDARIES];
    *(char *)mempcpy(boundary, value, length) = '\0';
}

static bool is_header(const char *text, const char *pattern)
{
    return text_matches(pattern, "|", text);
}

/* Returns whether text belongs to the headers. */
static bool take_header(struct mail *mail, const char *text)
{
    if (!*text || (!char_among(*text, " \t") && !pattern_match(text, "%h:")))
        return mail->in_headers = false;
    note_boundary(mail, text);
    if (is_header(text, "Content-Transfer-Encoding:*"))
        mail->transfer = strcasestr(text, "base64")   ? BASE64
                         : strcasestr(text, "quoted") ? QUOTED
                                                      : LITERAL;
    else if (is_header(text, "Content-Type:*multipart/alternative*"))
        mail->alternative = true, mail->had_plain = false;
    else if (is_header(text, "Content-Type:*text/plain*"))
        mail->had_plain = mail->alternative;
    else if (is_header(text, "Content-Type:*text/html*"))
        mail->unwanted = mail->had_plain,
        mail->alternative = mail->had_plain = false;
    else if (is_header(text, "Content-Type:*image/*"))
        mail->unwanted = true;
    return true;
}

static bool is_boundary(const struct mail *mail, const char *text)
{
    if (!text_starts_with(text, "--"))
        return false;
    for (size_t i = 0; i < MAX_BOUNDARIES && i < mail->boundary_count; i++)
        if (text_starts_with(text + 2, mail->boundaries[i]))
            return true;
    return false;
}

static void add_quoted(struct mime *mime, char *text)
{
    char *out = text;
    bool soft = false;

    for (const char *p = text; *p && !soft;) {
        if (is_escape(p)) {
            *out++ = (char)strtol((char[]){p[1], p[2], '\0'}, NULL, 16);
            p += 3;
        } else if (!(soft = pattern_match(p, "=$"))) {
            *out++ = *p++;
        }
    }
    mime->line_open = true;
    decode_add(mime->content, text, out - text);
    if (!soft)
        decode_add(mime->content, "\n", 1);
}

static void add_base64(struct mime *mime, const char *text)
{
    size_t length = strcspn(text, " \t");
    int size =
        EVP_DecodeBlock(mime->decoded, (const unsigned char *)text, length);

    /* The padding was decoded too. */
    while (size > 0 && length > 0 && text[--length] == '=')
        size--;
    if (size > 0)
        decode_add(mime->content, (const char *)mime->decoded, size);
}

void mime_add(void *context, char *text, uint64_t number)
{
    static const char openers[] =
        "From:*|To:*|Date:*|Subject:*|Received:*|Return-Path:*|Delivered-To:*|"
        "Message-ID:*|MIME-Version:*|Content-Type:*|Content-Transfer-*|X-*:*";
    struct mime *mime = context;
    struct mail *mail = &mime->mail;

    if (number == 1 && pattern_match(text, "%h:") && is_header(text, openers))
        begin_part(mime);
    if (is_boundary(mail, text) ||
        ((number == 1 || mail->is_mail) &&
         pattern_match(text, "From %p %a %a %d %d:"))) {
        begin_part(mime);
        return;
    }
    if ((mail->in_headers && take_header(mail, text)) || mail->unwanted)
        return;
    if (!mime->line_open)
        mime->place.number = number;
    if (mail->transfer == BASE64)
        add_base64(mime, text);
    else if (mail->transfer == QUOTED ||
             (mail->transfer == UNSTATED && mail->looks_quoted))
        add_quoted(mime, text);
    else
        markup_add(mime->markup, text, mime->place);
}

void mime_end(struct mime *mime)
{
    begin_part(mime);
    mime->mail = (struct mail){0};
}
