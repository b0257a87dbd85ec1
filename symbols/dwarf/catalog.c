#include "symbols/dwarf/catalog.h"

#include "symbols/dwarf/catalog_format.h"

#include <string.h>
#include <sys/mman.h>

struct catalog {
    void *bytes;
    size_t size;
    bool is_mapped;
    struct stored_header header;
    const struct stored_member *members;
    const struct stored_constant *constants;
    const struct stored_type *types;
    const struct stored_plain_name *plain_names;
    const char *texts;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

/* Every run checks the whole cached image, which zlib's CRC would take several times as long to do. */
uint64_t catalog_hash(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t even = size, odd = 0;
    for (; size >= 16; next += 16, size -= 16) {
        even = mix(even, load_u64(next));
        odd = mix(odd, load_u64(next + 8));
    }
    uint64_t tail[2] = {0};
    memcpy(tail, next, size);
    return mix(mix(mix(even, tail[0]), tail[1]), odd);
}

uint64_t catalog_checksum(const void *image, size_t size)
{
    const size_t start = offsetof(struct stored_header, member_count);
    return catalog_hash((const uint8_t *)image + start, size - start);
}

static bool locate_tables(struct catalog *catalog)
{
    struct stored_header *header = &catalog->header;
    if (catalog->size < sizeof *header)
        return false;
    memcpy(header, catalog->bytes, sizeof *header);
    uint64_t constants = sizeof *header + (uint64_t)header->member_count * sizeof(struct stored_member);
    uint64_t types = constants + (uint64_t)header->constant_count * sizeof(struct stored_constant);
    uint64_t plain_names = types + (uint64_t)header->type_count * sizeof(struct stored_type);
    uint64_t texts = plain_names + (uint64_t)header->plain_name_count * sizeof(struct stored_plain_name);
    if (memcmp(header->magic, CATALOG_MAGIC, sizeof header->magic) != 0 || texts >= catalog->size ||
        header->text_bytes != catalog->size - texts)
        return false;

    const char *bytes = catalog->bytes;
    catalog->members = (const void *)(bytes + sizeof *header);
    catalog->constants = (const void *)(bytes + constants);
    catalog->types = (const void *)(bytes + types);
    catalog->plain_names = (const void *)(bytes + plain_names);
    catalog->texts = bytes + texts;
    return bytes[catalog->size - 1] == '\0' && header->checksum == catalog_checksum(bytes, catalog->size);
}

static void release_bytes(const struct catalog *catalog)
{
    if (catalog->is_mapped)
        munmap(catalog->bytes, catalog->size);
    else
        free(catalog->bytes);
}

struct error *catalog_adopt(void *bytes, size_t size, bool is_mapped, struct catalog **catalog)
{
    struct catalog adopted = {.bytes = bytes, .size = size, .is_mapped = is_mapped};
    bool is_whole = locate_tables(&adopted);
    *catalog = is_whole ? malloc(sizeof adopted) : NULL;
    if (!*catalog) {
        release_bytes(&adopted);
        return is_whole ? error_no_memory() : error_new(ERROR_FAILED, "the catalog of types is damaged");
    }
    **catalog = adopted;
    return NULL;
}

void catalog_destroy(struct catalog *catalog)
{
    if (catalog)
        release_bytes(catalog);
    free(catalog);
}

const void *catalog_image(const struct catalog *catalog, size_t *size)
{
    *size = catalog->size;
    return catalog->bytes;
}

static const char *text_at(const struct catalog *catalog, uint32_t offset)
{
    return offset < catalog->header.text_bytes ? catalog->texts + offset : "";
}

size_t catalog_type_count(const struct catalog *catalog)
{
    return catalog->header.type_count;
}

struct catalog_type catalog_type_at(const struct catalog *catalog, size_t index)
{
    const struct stored_type *stored = &catalog->types[index];
    bool members_exist =
        (uint64_t)stored->first_member + stored->member_count <= catalog->header.member_count;
    return (struct catalog_type){
        .name = text_at(catalog, stored->name),
        .size = stored->size,
        .first_member = stored->first_member,
        .member_count = members_exist ? stored->member_count : 0,
        .kind = stored->kind,
        .is_ambiguous = stored->is_ambiguous,
    };
}

struct catalog_member catalog_member_at(const struct catalog *catalog, const struct catalog_type *type,
                                        size_t index)
{
    const struct stored_member *stored = &catalog->members[type->first_member + index];
    struct catalog_member member = {
        .name = text_at(catalog, stored->name),
        .type_name = text_at(catalog, stored->type_name),
        .inner_type = text_at(catalog, stored->inner_type),
        .value = stored->value,
        .element_size = stored->element_size,
        .element_count = stored->element_count,
        .bit_offset = stored->bit_offset,
        .bit_size = stored->bit_size,
        .is_array = stored->is_array,
        .role = stored->role,
        .kind = stored->kind,
    };
    /* A class with a vtable is only declared in most units, so its size was not known there. */
    struct catalog_type inner;
    if (member.element_size == 0 && catalog_find_type(catalog, member.inner_type, &inner) &&
        !inner.is_ambiguous)
        member.element_size = inner.size;
    return member;
}

static size_t position_among(const struct catalog *catalog, const void *records, size_t count, size_t stride,
                             const char *name)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(text_at(catalog, load_u32((const char *)records + middle * stride)), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool catalog_find_type(const struct catalog *catalog, const char *name, struct catalog_type *type)
{
    size_t count = catalog->header.type_count;
    size_t index = position_among(catalog, catalog->types, count, sizeof *catalog->types, name);
    if (index == count)
        return false;
    *type = catalog_type_at(catalog, index);
    return strcmp(type->name, name) == 0;
}

bool catalog_find_by_plain_name(const struct catalog *catalog, const char *name, size_t nth,
                                struct catalog_type *type)
{
    size_t count = catalog->header.plain_name_count;
    size_t index =
        position_among(catalog, catalog->plain_names, count, sizeof *catalog->plain_names, name) + nth;
    if (index >= count)
        return false;
    const struct stored_plain_name *plain = &catalog->plain_names[index];
    if (plain->type >= catalog->header.type_count || strcmp(text_at(catalog, plain->name), name) != 0)
        return false;
    *type = catalog_type_at(catalog, plain->type);
    return true;
}

bool catalog_find_constant(const struct catalog *catalog, const char *name, int64_t *value)
{
    size_t count = catalog->header.constant_count;
    size_t index = position_among(catalog, catalog->constants, count, sizeof *catalog->constants, name);
    if (index == count)
        return false;
    const struct stored_constant *constant = &catalog->constants[index];
    *value = constant->value;
    return !constant->is_ambiguous && strcmp(text_at(catalog, constant->name), name) == 0;
}
