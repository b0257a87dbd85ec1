/*
 * Collects types and constants, each once, and packs them into a catalog. Adding never fails: the first
 * problem is kept, and `builder_finish` gives it.
 */
#pragma once

#include "symbols/dwarf/catalog.h"
#include "symbols/dwarf/catalog_format.h"

struct catalog_builder;

/* Names are numbers while a catalog is built, also in a `stored_member`. */
enum {
    EMPTY_NAME = 0
};

/* NULL when out of memory. */
struct catalog_builder *builder_create(void);
void builder_destroy(struct catalog_builder *builder);
DEFINE_CLEANUP(catalog_builder, builder_destroy)

/* "SCOPE::text", or just the text if the scope is empty. */
uint32_t builder_name(struct catalog_builder *builder, uint32_t scope, const char *text);
const char *builder_text(const struct catalog_builder *builder, uint32_t name);
/* True the first time that it is called with this pair. */
bool builder_first_visit(struct catalog_builder *builder, uint32_t name, uint64_t variant);

void builder_add_namespace(struct catalog_builder *builder, uint32_t name);
/* True if the type is new, and so needs its members. */
bool builder_add_type(struct catalog_builder *builder, uint32_t name, enum data_kind kind, uint64_t size);
void builder_add_member(struct catalog_builder *builder, uint32_t type, const struct stored_member *member);
void builder_add_constant(struct catalog_builder *builder, uint32_t name, int64_t value);

MUST_CHECK struct error *builder_finish(struct catalog_builder *builder, struct catalog **catalog);
