/* Owners and what they hold. The sheets borrow their arguments. */
#pragma once

#include "inspect/model/owners.h"

/* For people it shows the `shown` largest. */
void owners_sheet(struct sheet *sheet, const struct owner_list *list, size_t shown);
/* Only the owners, without the totals. */
void owners_sheet_list(struct sheet *sheet, const struct owner_list *list, size_t shown);
/* Its main table has a row for each link. */
void holdings_sheet(struct sheet *sheet, const struct holding_list *list);
