#include "ui/report/diagnosis_sheet.h"

#include "ui/report/owners_sheet.h"

static void add_ending(struct sheet *sheet, const struct ending *ending)
{
    sheet_entry(sheet, "ending.kind", NULL, value_text(ending ? ending_kind_name(ending->kind) : NULL));
    sheet_entry(sheet, "ending.message", NULL, value_text(ending ? ending->message : NULL));
    sheet_entry(sheet, "ending.thread", NULL, value_text(ending ? ending->thread_name : NULL));
    sheet_entry(sheet, "ending.summary", NULL, value_text(ending ? ending->summary : NULL));
    if (ending && ending->summary) {
        sheet_line(sheet, PAINT_PLAIN, "%s", ending->summary);
        sheet_line(sheet, PAINT_PLAIN, "%s", "");
    }
}

static void add_sentences(struct sheet *sheet, const char *key, const char *title,
                          const struct sentences *sentences)
{
    sheet_entry(sheet, key, NULL, value_text_list(sentences->items, sentences->count));
    if (sentences->count)
        sheet_heading(sheet, title);
    for (size_t i = 0; i < sentences->count; i++)
        sheet_line(sheet, PAINT_PLAIN, "%s", sentences->items[i]);
}

void diagnosis_sheet(struct sheet *sheet, const struct diagnosis *diagnosis)
{
    enum paint paint = diagnosis->verdict == VERDICT_HEALTHY   ? PAINT_GOOD
                       : diagnosis->verdict == VERDICT_UNKNOWN ? PAINT_WARNING
                                                               : PAINT_BAD;
    sheet_entry(sheet, "verdict", NULL, value_text(verdict_name(diagnosis->verdict)));
    sheet_entry(sheet, "summary", NULL, value_text(diagnosis->summary));
    add_ending(sheet, diagnosis->ending);
    sheet_line(sheet, paint, "VERDICT  %s: %s", verdict_name(diagnosis->verdict), diagnosis->summary);
    owners_data(sheet, &diagnosis->owners);
    if (diagnosis->owners.count)
        sheet_line(sheet, PAINT_PLAIN, "%s", "");
    for (size_t i = 0; i < diagnosis->owners.count; i++)
        owner_lines(sheet, &diagnosis->owners, &diagnosis->owners.owners[i]);
    add_sentences(sheet, "evidence", "Evidence", &diagnosis->evidence);
    sheet_append(sheet, &diagnosis->figures);
    add_sentences(sheet, "advice", "What would help", &diagnosis->advice);
}
