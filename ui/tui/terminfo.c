#include "ui/tui/terminfo.h"

#include "symbols/base/common.h"

#include <curses.h>
#include <stdio.h>
#include <string.h>
#include <term.h>

#define TYPE_NAME "gcatlas"

/* How much of each standard list of capabilities the entry covers; see term(5). */
enum {
    MAGIC = 0432,
    FLAG_COUNT = 16,
    NUMBER_COUNT = 15,
    STRING_COUNT = 361,
    ABSENT = -1,
};

static const struct {
    const char *name, *text;
} strings[] = {
    {"cr", "\r"},
    {"clear", "\033[H\033[2J"},
    {"el", "\033[K"},
    {"ed", "\033[J"},
    {"cup", "\033[%i%p1%d;%p2%dH"},
    {"civis", "\033[?25l"},
    {"cnorm", "\033[?25h"},
    {"smcup", "\033[?1049h"},
    {"rmcup", "\033[?1049l"},
    {"smkx", "\033[?1h\033="},
    {"rmkx", "\033[?1l\033>"},
    {"bold", "\033[1m"},
    {"dim", "\033[2m"},
    {"rev", "\033[7m"},
    {"sgr0", "\033[m"},
    {"op", "\033[39;49m"},
    {"setaf", "\033[%?%p1%{8}%<%t3%p1%d%e38;5;%p1%d%;m"},
    {"setab", "\033[%?%p1%{8}%<%t4%p1%d%e48;5;%p1%d%;m"},
    {"kcuu1", "\033OA"},
    {"kcud1", "\033OB"},
    {"kcuf1", "\033OC"},
    {"kcub1", "\033OD"},
    {"khome", "\033OH"},
    {"kend", "\033OF"},
    {"kfnd", "\033[1~"},
    {"kslt", "\033[4~"},
    {"kpp", "\033[5~"},
    {"knp", "\033[6~"},
    {"kcbt", "\033[Z"},
    {"kmous", "\033[M"},
};

/* The compiled entry, in the hexadecimal form that ncurses accepts as the value of TERMINFO. */
struct entry {
    char text[4096];
    size_t length;
};

static void put_bytes(struct entry *entry, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count && entry->length + 2 < sizeof entry->text; i++)
        entry->length +=
            (size_t)snprintf(entry->text + entry->length, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

static void put_short(struct entry *entry, int number)
{
    uint8_t bytes[] = {(uint8_t)number, (uint8_t)((unsigned)number >> 8)};
    put_bytes(entry, bytes, sizeof bytes);
}

/* Where a capability is in the string table; with NULL, the size of that table. */
static int string_offset(const char *name)
{
    int offset = 0;
    ARRAY_EACH(string, strings) {
        if (name && strcmp(string->name, name) == 0)
            return offset;
        offset += (int)strlen(string->text) + 1;
    }
    return name ? ABSENT : offset;
}

static int number_value(const char *name, int colors)
{
    if (strcmp(name, "colors") == 0)
        return colors;
    return strcmp(name, "pairs") == 0 ? 64 : ABSENT;
}

static void compile(struct entry *entry, int colors)
{
    _Static_assert((sizeof TYPE_NAME + FLAG_COUNT) % 2 == 0, "the numbers must start at an even offset");
    const int header[] = {MAGIC,        sizeof TYPE_NAME, FLAG_COUNT,
                          NUMBER_COUNT, STRING_COUNT,     string_offset(NULL)};
    ARRAY_EACH(number, header)
        put_short(entry, *number);
    put_bytes(entry, TYPE_NAME, sizeof TYPE_NAME);
    for (int i = 0; i < FLAG_COUNT; i++) {
        uint8_t is_set = strcmp(boolnames[i], "am") == 0 || strcmp(boolnames[i], "xenl") == 0;
        put_bytes(entry, &is_set, 1);
    }
    for (int i = 0; i < NUMBER_COUNT; i++)
        put_short(entry, number_value(numnames[i], colors));
    for (int i = 0; i < STRING_COUNT; i++)
        put_short(entry, string_offset(strnames[i]));
    ARRAY_EACH(string, strings)
        put_bytes(entry, string->text, strlen(string->text) + 1);
}

static bool is_described(const char *type)
{
    int status;
    if (setupterm(type, STDOUT_FILENO, &status) != OK)
        return false;
    bool can_move = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can_move;
}

const char *terminfo_choose(void)
{
    const char *type = getenv("TERM");
    if (type && is_described(type))
        return type;
    struct entry entry = {"hex:", 4};
    compile(&entry, type && strstr(type, "256color") ? 256 : 8);
    setenv("TERMINFO", entry.text, true);
    return TYPE_NAME;
}
