#include "symbols/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

static bool parse_whole(const char *text, int base, uint64_t *number)
{
    if (!isxdigit((unsigned char)text[0]))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, base);
    return errno == 0 && end != text && *end == '\0';
}

/* Reads "12" or "1.5" whatever the locale. Returns the unit that follows, or NULL without a number. */
static const char *parse_decimal(const char *text, long double *number)
{
    long double divisor = 1;
    bool has_digit = false;
    bool in_fraction = false;
    for (*number = 0; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        has_digit = true;
        *number = *number * 10 + (*text - '0');
        if (in_fraction)
            divisor *= 10;
    }
    *number /= divisor;
    return has_digit ? text + strspn(text, " ") : NULL;
}

struct error *parse_count(const char *text, uint64_t *count)
{
    if (!parse_whole(text, 10, count) || *count == UNKNOWN)
        return error_new(ERROR_USAGE, "'%s' is not a whole number such as 20", text);
    return NULL;
}

/* 0 if it is no unit of size. */
static uint64_t size_unit(const char *unit)
{
    static const char prefixes[] = "kmgt";
    if (*unit == '\0' || strcasecmp(unit, "b") == 0)
        return 1;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    const char *rest = unit + 1;
    if (!prefix || (*rest && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "ib") != 0))
        return 0;
    return KIB << (10 * (prefix - prefixes));
}

struct error *parse_size(const char *text, uint64_t *bytes)
{
    long double number = 0;
    const char *unit = parse_decimal(text, &number);
    uint64_t scale = unit ? size_unit(unit) : 0;
    if (!scale || !(number * scale < (long double)INT64_MAX))
        return error_new(ERROR_USAGE, "'%s' is not a size such as 4096, 64m or 1.5g", text);
    *bytes = (uint64_t)(number * scale);
    return NULL;
}

struct error *parse_duration(const char *text, double *milliseconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"us", 0.001}, {"ms", 1},      {"s", 1000},   {"", 1000},
                 {"m", 60000},  {"min", 60000}, {"h", 3600000}};
    static const double longest = 1e12;

    long double number = 0;
    const char *typed_unit = parse_decimal(text, &number);
    ARRAY_EACH(unit, units) {
        if (typed_unit && strcasecmp(typed_unit, unit->name) == 0 && number * unit->milliseconds < longest) {
            *milliseconds = (double)number * unit->milliseconds;
            return NULL;
        }
    }
    return error_new(ERROR_USAGE, "'%s' is not a duration such as 200ms or 2s", text);
}

struct error *parse_address(const char *text, uint64_t *address)
{
    if (!parse_whole(text, 16, address))
        return error_new(ERROR_USAGE, "'%s' is not a hexadecimal address such as 0x7ff800a10", text);
    return NULL;
}
