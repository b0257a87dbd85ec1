/* The views of objects. Each shows the sheet of an answer, and follows its links. */
#include "ui/tui/views.h"

#include <inttypes.h>
#include <stdio.h>

static const struct view object_view;

static struct error *build_document(const struct browser *browser, struct page *page)
{
    (void)browser;
    sheet_append(&page->sheet, &page->answer->sheet);
    return NULL;
}

static struct error *build_list(const struct browser *browser, struct page *page)
{
    TRY(build_document(browser, page));
    const struct table *table = sheet_take_main_table(&page->sheet);
    return table ? list_show(page, table) : error_no_memory();
}

static void open_object(struct browser *browser, struct page *page, size_t row)
{
    char title[MAX_TYPED_BYTES];
    snprintf(title, sizeof title, "object 0x%" PRIx64, page->answer->links[row]);
    browser_open(browser, &object_view, page->answer->links[row], title);
}

static void open_owner(struct browser *browser, struct page *page, size_t row)
{
    browser_open(browser, &owners_view, page->answer->links[row], "");
}

const struct view classes_view = {
    .name = "Classes", .question = QUESTION_CLASSES, .build = build_list, LIST_VIEW};
const struct view region_classes_view = {.pane_name = "Classes",
                                         .panes = region_panes,
                                         .question = QUESTION_REGION_CLASSES,
                                         .build = build_list,
                                         LIST_VIEW};
const struct view region_objects_view = {.pane_name = "Objects",
                                         .panes = region_panes,
                                         .question = QUESTION_REGION_OBJECTS,
                                         .build = build_list,
                                         .open = open_object,
                                         LIST_VIEW};
static const struct view object_view = {.question = QUESTION_OBJECT, .build = build_document, DOCUMENT_VIEW};
const struct view owners_view = {
    .name = "Owners", .question = QUESTION_OWNERS, .build = build_list, .open = open_owner, LIST_VIEW};
const struct view replay_view = {
    .name = "Replay", .question = QUESTION_REPLAY, .build = build_document, DOCUMENT_VIEW};
