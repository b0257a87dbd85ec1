#include "inspect/model/flag.h"

#include <string.h>

const struct flag *flag_find(const struct flag_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->flags[i].type != FLAG_UNREADABLE && strcmp(table->flags[i].name, name) == 0)
            return &table->flags[i];
    return NULL;
}

bool flag_is_on(const struct flag_table *table, const char *name)
{
    return flag_number(table, name, 0) != 0;
}

uint64_t flag_number(const struct flag_table *table, const char *name, uint64_t if_absent)
{
    const struct flag *flag = flag_find(table, name);
    return flag ? flag->number : if_absent;
}

double flag_real(const struct flag_table *table, const char *name, double if_absent)
{
    const struct flag *flag = flag_find(table, name);
    return flag ? flag->real : if_absent;
}
