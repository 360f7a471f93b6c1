#include "config/encoding.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Writes up to four bytes, and returns the place after them. */
static char *put_utf8(char *at, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *at++ = (char)(leads[more] | code >> (6 * more));
    while (more-- > 0)
        *at++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    return at;
}

static uint32_t utf16_unit(const unsigned char *at, bool big_endian)
{
    return (uint32_t)at[!big_endian] << 8 | at[big_endian];
}

/* Returns the end of what it wrote, or NULL if the bytes are not UTF-16. */
static char *put_utf16(char *at, const unsigned char *bytes, size_t size, bool big_endian)
{
    if (size % 2 != 0)
        return NULL;
    for (size_t k = 0; k < size; k += 2) {
        uint32_t code = utf16_unit(bytes + k, big_endian);
        if (code >= 0xd800 && code < 0xe000) {
            k += 2;
            uint32_t low = k < size ? utf16_unit(bytes + k, big_endian) : 0;
            if (code >= 0xdc00 || low < 0xdc00 || low >= 0xe000)
                return NULL;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        at = put_utf8(at, code);
    }
    return at;
}

static void drop_mark_and_returns(char *text)
{
    const char *from = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
    for (; *from; from++) {
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n')
            *text++ = '\n';
    }
    *text = '\0';
}

char *encoding_decode(const unsigned char *bytes, size_t size, struct error *error)
{
    /* Without a mark, UTF-16 shows in the zero half of its first character. */
    bool big_endian = size >= 2 && (bytes[0] == 0 || (bytes[0] == 0xfe && bytes[1] == 0xff));
    bool little_endian = size >= 2 && (bytes[1] == 0 || (bytes[0] == 0xff && bytes[1] == 0xfe));
    char *text = allocate(2 * size + 1, 1);
    const char *end = text + size;
    if (big_endian || little_endian)
        end = put_utf16(text, bytes, size, big_endian);
    else
        memcpy(text, bytes, size);
    if (!end || text + strlen(text) != end) {
        free(text);
        error_write(error, "not a text file in UTF-8, UTF-16 or Latin-1");
        return NULL;
    }
    drop_mark_and_returns(text);
    return text;
}

static bool is_utf8(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    while (*at) {
        uint32_t code = *at++;
        if (code < 0x80)
            continue;
        if (code < 0xc0 || code >= 0xf8)
            return false;
        int more = 1 + (code >= 0xe0) + (code >= 0xf0);
        code &= 0x3fU >> more;
        for (int k = 0; k < more; k++, at++) {
            if ((*at & 0xc0) != 0x80)
                return false;
            code = code << 6 | (*at & 0x3fU);
        }
        if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            return false;
    }
    return true;
}

void encoding_plain_spaces(char *text)
{
    /* No-break, thin, narrow no-break and ideographic. */
    static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\x89", "\xe2\x80\xaf",
                                         "\xe3\x80\x80"};
    bool quoted = false;
    for (char *at = text; *at; at++) {
        quoted ^= *at == '"';
        for (size_t k = 0; !quoted && k < sizeof spaces / sizeof *spaces; k++)
            if (strncmp(at, spaces[k], strlen(spaces[k])) == 0) {
                memmove(at + 1, at + strlen(spaces[k]), strlen(at) - strlen(spaces[k]) + 1);
                *at = ' ';
            }
    }
}

char *encoding_to_utf8(const char *text)
{
    bool valid = is_utf8((const unsigned char *)text);
    char *copy = allocate(2 * strlen(text) + 1, 1);
    for (char *at = copy; *text; text++) {
        if (valid)
            *at++ = *text;
        else
            at = put_utf8(at, (unsigned char)*text);
    }
    return copy;
}
