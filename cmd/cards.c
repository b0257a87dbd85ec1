#include "cmd/source.h"
#include "ui/report/cards_sheet.h"

static struct error *build(const struct invocation *invocation, const struct snapshot *snapshot,
                           struct sheet *sheet)
{
    const struct report_style *style = &invocation->style;
    return cards_sheet_full(sheet, snapshot, style->sort || style->top != UNKNOWN);
}

static struct error *run(struct invocation *invocation)
{
    return run_snapshot_report(invocation, PART_CARDS, build);
}

static const struct example examples[] = {
    {"cards 4711", "the totals, the heat map, the hottest cards and the busiest regions"},
    {"cards core.4711 --sort remembered --top 10", "the ten largest remembered sets"},
    {0},
};

const struct command cards_command = {
    .name = "cards",
    .operands = "TARGET",
    .summary = "card states by region, hot cards and remembered sets",
    .description =
        "Shows where the program stores references: the dirty cards of each region as a heat map, the cards "
        "that G1 has had to refine again and again (JDK 8 to 20), and the size of each remembered set.",
    .option_groups = OPTIONS_REPORT,
    .examples = examples,
    .run = run,
};
