/* The views of objects. Each shows the sheet of an answer, and follows its links. */
#include "ui/tui/views.h"

#include <inttypes.h>
#include <stdio.h>

static const struct view object_view, instances_view, reachable_classes_view;

static const struct view *const class_panes[] = {&classes_view, &reachable_classes_view, NULL};

static struct error *build_document(const struct browser *browser, struct page *page)
{
    (void)browser;
    sheet_append(&page->sheet, &page->answer->sheet);
    return NULL;
}

/* A report's faint lines are advice on the command line, and the rows need the room. */
static struct error *build_list(const struct browser *browser, struct page *page)
{
    TRY(build_document(browser, page));
    for (struct sheet_item *item = page->sheet.first; item; item = item->next)
        if (item->kind == ITEM_LINE && item->paint == PAINT_FAINT)
            item->text = NULL;
    const struct table *table = sheet_take_main_table(&page->sheet);
    return table ? list_show(page, table) : error_no_memory();
}

static void ask_about_region(struct question *question)
{
    question->within = question->subject;
}

static void ask_about_reachable(struct question *question)
{
    question->reachable_only = true;
}

static void open_class(struct browser *browser, struct page *page, size_t row)
{
    const struct link *link = &page->answer->links[row];
    struct page *opened = browser_open(browser, &instances_view, link->subject, link->title);
    if (opened) {
        opened->question.within = page->question.within;
        opened->question.reachable_only = page->question.reachable_only;
    }
}

static void open_object(struct browser *browser, struct page *page, size_t row)
{
    char title[MAX_TYPED_BYTES];
    snprintf(title, sizeof title, "0x%" PRIx64, page->answer->links[row].subject);
    browser_open(browser, &object_view, page->answer->links[row].subject, title);
}

static void open_owner(struct browser *browser, struct page *page, size_t row)
{
    browser_open(browser, &owners_view, page->answer->links[row].subject, page->answer->links[row].title);
}

const struct view classes_view = {.name = "Classes",
                                  .pane_name = "With garbage",
                                  .panes = class_panes,
                                  .question = QUESTION_CLASSES,
                                  .build = build_list,
                                  .open = open_class,
                                  LIST_VIEW};
static const struct view reachable_classes_view = {.pane_name = "Reachable",
                                                   .panes = class_panes,
                                                   .question = QUESTION_CLASSES,
                                                   .refine = ask_about_reachable,
                                                   .build = build_list,
                                                   .open = open_class,
                                                   LIST_VIEW};
const struct view region_classes_view = {.pane_name = "Classes",
                                         .panes = region_panes,
                                         .question = QUESTION_CLASSES,
                                         .refine = ask_about_region,
                                         .build = build_list,
                                         .open = open_class,
                                         LIST_VIEW};
const struct view region_objects_view = {.pane_name = "Objects",
                                         .panes = region_panes,
                                         .question = QUESTION_OBJECTS,
                                         .refine = ask_about_region,
                                         .build = build_list,
                                         .open = open_object,
                                         LIST_VIEW};
static const struct view instances_view = {
    .question = QUESTION_INSTANCES, .build = build_list, .open = open_object, LIST_VIEW};
static const struct view object_view = {.question = QUESTION_OBJECT, .build = build_document, DOCUMENT_VIEW};
const struct view owners_view = {
    .name = "Owners", .question = QUESTION_OWNERS, .build = build_list, .open = open_owner, LIST_VIEW};
