#include "symbols/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(1, 2) static struct phrase phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct phrase format_bytes(uint64_t bytes)
{
    static const char units[] = "KMGTPE";
    if (bytes == UNKNOWN)
        return phrase("?");
    if (bytes < KIB)
        return phrase("%" PRIu64 " B", bytes);
    unsigned power = floor_log2(bytes) / 10;
    uint64_t unit = (uint64_t)1 << (10 * power);
    double scaled = (double)bytes / (double)unit;
    if (scaled >= 1023.5)
        return phrase("1.0 %cB", units[power]);
    return phrase("%.*f %cB", scaled < 99.95 && bytes % unit != 0, scaled, units[power - 1]);
}

struct phrase format_count(uint64_t count)
{
    if (count == UNKNOWN)
        return phrase("?");
    struct phrase digits = phrase("%" PRIu64, count);
    struct phrase grouped = {{0}};
    size_t length = strlen(digits.text);
    for (size_t from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            grouped.text[to++] = ',';
        grouped.text[to++] = digits.text[from];
    }
    return grouped;
}

struct phrase format_counted(uint64_t count, const char *one, const char *many)
{
    return phrase("%s %s", format_count(count).text, count == 1 ? one : many);
}

struct phrase format_percent(uint64_t part, uint64_t total)
{
    if (total == 0 || total == UNKNOWN || part == UNKNOWN)
        return phrase("?%%");
    if (part == 0)
        return phrase("0%%");
    if (part == total)
        return phrase("100%%");
    /* Single precision, so that every cell equals the one that jcmd prints. */
    float percent = (float)part / (float)total * 100.0F;
    if (percent < 1.0F)
        return phrase("<1%%");
    if (percent > 99.0F && part < total)
        return phrase(">99%%");
    return phrase("%.0f%%", (double)percent);
}

struct phrase format_milliseconds(double milliseconds)
{
    static const struct {
        double seconds, minor_seconds;
        const char *name, *minor_name;
    } long_units[] = {{86400, 3600, "d", "h"}, {3600, 60, "h", "min"}, {60, 1, "min", "s"}};

    if (!isfinite(milliseconds))
        return phrase("?");
    double seconds = milliseconds / 1000;
    ARRAY_EACH(unit, long_units)
        if (seconds >= unit->seconds)
            return phrase("%.0f %s %.0f %s", floor(seconds / unit->seconds), unit->name,
                          floor(fmod(seconds, unit->seconds) / unit->minor_seconds), unit->minor_name);
    if (seconds >= 1)
        return phrase("%.3g s", seconds);
    if (milliseconds >= 100)
        return phrase("%.0f ms", milliseconds);
    if (milliseconds > 0 && milliseconds < 1e-4)
        return phrase("%.6f ms", milliseconds);
    return phrase("%.*g ms", milliseconds < 10 ? 2 : 3, milliseconds);
}

enum {
    INVALID_CHARACTER = 0x110000
};

/* Returns how many bytes were used. Surrogates and the two-byte NUL of modified UTF-8 come through. */
static size_t decode(const uint8_t *bytes, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    *character = INVALID_CHARACTER;
    size_t size = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (size < 2 || size > 4 || size > length)
        return 1;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value >= smallest[size])
        *character = value;
    return size;
}

static size_t encode(uint32_t character, char *out)
{
    if (character < 0x80) {
        out[0] = (char)character;
        return 1;
    }
    size_t size = 2 + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)((0xf00U >> size) | character);
    return size;
}

static bool is_harmless(uint32_t c)
{
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool reorders = c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
                    (c >= 0x2066 && c <= 0x2069);
    bool surrogate = c >= 0xd800 && c < 0xe000;
    return !control && !reorders && !surrogate && c < INVALID_CHARACTER;
}

void text_sanitize(const char *bytes, size_t length, char *out)
{
    const uint8_t *in = (const uint8_t *)bytes;
    for (size_t at = 0; at < length;) {
        if (in[at] >= ' ' && in[at] <= '~') {
            *out++ = (char)in[at++];
            continue;
        }
        uint32_t character = 0;
        at += decode(in + at, length - at, &character);
        if (character >= 0xd800 && character < 0xdc00 && at < length) {
            uint32_t low = 0;
            size_t size = decode(in + at, length - at, &low);
            if (low >= 0xdc00 && low < 0xe000) {
                character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
                at += size;
            }
        }
        out += encode(is_harmless(character) ? character : '?', out);
    }
    *out = '\0';
}

const char *arena_sanitized(struct arena *arena, const char *bytes, size_t length)
{
    char *text = arena_alloc(arena, length + 1, 1);
    if (!text)
        return "";
    text_sanitize(bytes, length, text);
    return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

enum {
    MAX_SUGGESTED = 160
};

/* Ignores case, and counts swapped neighbours as one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][MAX_SUGGESTED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            row[j] = min_u64(min_u64(above[j], row[j - 1]) + 1, above[j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = min_u64(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t length = strlen(candidate);
    if (typed_length > MAX_SUGGESTED || length > MAX_SUGGESTED)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    bool near =
        distance <= (typed_length + 1) / 3 || (typed_length >= 3 && strcasestr(candidate, suggestion->typed));
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
