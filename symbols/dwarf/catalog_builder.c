#include "symbols/dwarf/catalog_builder.h"

#include "symbols/base/limits.h"
#include "symbols/base/text.h"
#include "symbols/base/vector.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_SLOT_COUNT = 1 << 10
};

struct name {
    const char *text;
    uint32_t hash;
    uint32_t type, constant; /* one more than an index; 0 for none */
    uint32_t packed_offset;  /* 0 until a record needs the text */
    bool is_namespace;
};

struct owned_member {
    uint32_t owner, sequence;
    struct stored_member member;
};

struct catalog_builder {
    struct arena *arena;
    VECTOR(struct name) names;
    uint32_t *slots; /* open addressing over `names`; the empty name is not in it */
    size_t slot_count;
    VECTOR(struct owned_member) members;
    VECTOR(struct stored_constant) constants;
    VECTOR(struct stored_type) types;
    VECTOR(struct stored_plain_name) plain_names;
    uint64_t text_bytes;
    struct error *failure;
};

static bool keep_failure(struct catalog_builder *builder, struct error *error)
{
    if (builder->failure)
        error_destroy(error);
    else
        builder->failure = error;
    return !builder->failure;
}

static bool has_room(struct catalog_builder *builder, size_t count)
{
    if (count >= MAX_DEBUG_NAMES && !builder->failure)
        builder->failure = error_new(ERROR_FAILED, "it declares far more names than any JVM has");
    return !builder->failure;
}

struct catalog_builder *builder_create(void)
{
    AUTO(catalog_builder) *builder = calloc(1, sizeof *builder);
    if (!builder)
        return NULL;
    builder->arena = arena_create();
    builder->slot_count = FIRST_SLOT_COUNT;
    builder->slots = calloc(builder->slot_count, sizeof *builder->slots);
    if (!builder->arena || !builder->slots ||
        !succeeded(vector_push(&builder->names, (struct name){.text = ""})))
        return NULL;
    return TAKE(builder);
}

void builder_destroy(struct catalog_builder *builder)
{
    arena_destroy(builder->arena);
    free(builder->slots);
    vector_free(&builder->names);
    vector_free(&builder->members);
    vector_free(&builder->constants);
    vector_free(&builder->types);
    vector_free(&builder->plain_names);
    error_destroy(builder->failure);
    free(builder);
}

static uint32_t *slot_for(const struct catalog_builder *builder, const char *text, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &builder->slots[i & (builder->slot_count - 1)];
        const struct name *name = &builder->names.items[*slot];
        if (*slot == EMPTY_NAME || (name->hash == hash && strcmp(name->text, text) == 0))
            return slot;
    }
}

static struct error *grow_slots(struct catalog_builder *builder)
{
    uint32_t *slots = calloc(builder->slot_count * 2, sizeof *slots);
    if (!slots)
        return error_no_memory();
    free(builder->slots);
    builder->slots = slots;
    builder->slot_count *= 2;
    for (uint32_t i = 1; i < builder->names.count; i++)
        *slot_for(builder, builder->names.items[i].text, builder->names.items[i].hash) = i;
    return NULL;
}

static uint32_t intern(struct catalog_builder *builder, const char *text)
{
    if (!*text || !has_room(builder, builder->names.count))
        return EMPTY_NAME;
    if (builder->names.count * 2 > builder->slot_count && !keep_failure(builder, grow_slots(builder)))
        return EMPTY_NAME;
    uint32_t hash = (uint32_t)catalog_hash(text, strlen(text));
    uint32_t *slot = slot_for(builder, text, hash);
    if (*slot == EMPTY_NAME) {
        struct name name = {.text = arena_text(builder->arena, text), .hash = hash};
        if (keep_failure(builder, vector_push(&builder->names, name)))
            *slot = (uint32_t)builder->names.count - 1;
    }
    return *slot;
}

uint32_t builder_name(struct catalog_builder *builder, uint32_t scope, const char *text)
{
    const char *prefix = builder_text(builder, scope);
    if (strlen(prefix) + strlen(text) + sizeof "::" > MAX_NAME_BYTES)
        return EMPTY_NAME;
    if (scope == EMPTY_NAME)
        return intern(builder, text);
    char joined[MAX_NAME_BYTES];
    stpcpy(stpcpy(stpcpy(joined, prefix), "::"), text);
    return intern(builder, joined);
}

const char *builder_text(const struct catalog_builder *builder, uint32_t name)
{
    return builder->names.items[name].text;
}

bool builder_first_visit(struct catalog_builder *builder, uint32_t name, uint64_t variant)
{
    char key[32];
    snprintf(key, sizeof key, "%" PRIx32 "/%" PRIx64, name, variant);
    size_t known = builder->names.count;
    return intern(builder, key) == known;
}

void builder_add_namespace(struct catalog_builder *builder, uint32_t name)
{
    builder->names.items[name].is_namespace = name != EMPTY_NAME;
}

bool builder_add_type(struct catalog_builder *builder, uint32_t name, enum data_kind kind, uint64_t size)
{
    if (name == EMPTY_NAME || size > UINT32_MAX)
        return false;
    uint32_t *known = &builder->names.items[name].type;
    if (*known) {
        struct stored_type *type = &builder->types.items[*known - 1];
        type->is_ambiguous |= type->size != size;
        return false;
    }
    struct stored_type type = {.name = name, .size = (uint32_t)size, .kind = (uint16_t)kind};
    if (!keep_failure(builder, vector_push(&builder->types, type)))
        return false;
    *known = (uint32_t)builder->types.count;
    return true;
}

void builder_add_member(struct catalog_builder *builder, uint32_t type, const struct stored_member *member)
{
    struct owned_member owned = {type, (uint32_t)builder->members.count, *member};
    if (has_room(builder, builder->members.count))
        keep_failure(builder, vector_push(&builder->members, owned));
}

void builder_add_constant(struct catalog_builder *builder, uint32_t name, int64_t value)
{
    if (name == EMPTY_NAME)
        return;
    uint32_t *known = &builder->names.items[name].constant;
    if (*known) {
        struct stored_constant *constant = &builder->constants.items[*known - 1];
        constant->is_ambiguous |= constant->value != value;
    } else if (keep_failure(builder, vector_push(&builder->constants,
                                                 (struct stored_constant){.name = name, .value = value}))) {
        *known = (uint32_t)builder->constants.count;
    }
}

static uint32_t plain_name(struct catalog_builder *builder, uint32_t name)
{
    char text[MAX_NAME_BYTES];
    size_t length = 0, start = 0;
    int depth = 0;
    for (const char *c = builder_text(builder, name); *c; c++) {
        depth += *c == '<';
        if (depth == 0 && c[0] == ':' && c[1] == ':') {
            text[length] = '\0';
            uint32_t scope = intern(builder, text);
            if (builder->names.items[scope].is_namespace)
                start = length + 2;
        }
        if (depth == 0)
            text[length++] = *c;
        depth -= *c == '>';
    }
    text[length] = '\0';
    return intern(builder, text + start);
}

static void add_plain_constants(struct catalog_builder *builder)
{
    size_t declared = builder->constants.count;
    for (size_t i = 0; i < declared; i++) {
        struct stored_constant constant = builder->constants.items[i];
        uint32_t plain = plain_name(builder, constant.name);
        uint32_t known = builder->names.items[plain].constant;
        if (known && known <= declared)
            continue;
        builder_add_constant(builder, plain, constant.value);
        if (constant.is_ambiguous)
            builder_add_constant(builder, plain, ~constant.value);
    }
}

static void add_plain_type_names(struct catalog_builder *builder)
{
    for (uint32_t i = 0; i < builder->types.count; i++) {
        struct stored_plain_name plain = {plain_name(builder, builder->types.items[i].name), i};
        if (plain.name != builder->types.items[i].name)
            keep_failure(builder, vector_push(&builder->plain_names, plain));
    }
}

static int compare_by_owner(const void *a, const void *b)
{
    const struct owned_member *first = a, *second = b;
    int order = compare_u64(first->owner, second->owner);
    return order ? order : compare_u64(first->sequence, second->sequence);
}

static void group_members(struct catalog_builder *builder)
{
    sort_items(builder->members.items, builder->members.count, sizeof(struct owned_member), compare_by_owner);
    for (uint32_t i = 0; i < builder->members.count; i++) {
        uint32_t type = builder->names.items[builder->members.items[i].owner].type;
        if (type && builder->types.items[type - 1].member_count++ == 0)
            builder->types.items[type - 1].first_member = i;
    }
}

static int compare_by_name(const void *a, const void *b, void *builder)
{
    return strcmp(builder_text(builder, load_u32(a)), builder_text(builder, load_u32(b)));
}

static void sort_by_name(struct catalog_builder *builder, void *records, size_t count, size_t size)
{
    if (count)
        qsort_r(records, count, size, compare_by_name, builder);
}

/* Turns a name's number into the offset that its text will have. */
static void place_text(struct catalog_builder *builder, uint32_t *reference)
{
    struct name *name = &builder->names.items[*reference];
    if (*reference != EMPTY_NAME && name->packed_offset == 0) {
        name->packed_offset = (uint32_t)builder->text_bytes;
        builder->text_bytes += strlen(name->text) + 1;
    }
    *reference = name->packed_offset;
}

static void place_texts(struct catalog_builder *builder)
{
    builder->text_bytes = 1;
    VECTOR_EACH(type, &builder->types)
        place_text(builder, &type->name);
    VECTOR_EACH(plain, &builder->plain_names)
        place_text(builder, &plain->name);
    VECTOR_EACH(constant, &builder->constants)
        place_text(builder, &constant->name);
    VECTOR_EACH(owned, &builder->members) {
        place_text(builder, &owned->member.name);
        place_text(builder, &owned->member.type_name);
        place_text(builder, &owned->member.inner_type);
    }
}

static char *append(char *to, const void *bytes, size_t size)
{
    return size ? mempcpy(to, bytes, size) : to;
}

static struct error *pack(struct catalog_builder *builder, struct catalog **catalog)
{
    struct stored_header header = {
        .member_count = (uint32_t)builder->members.count,
        .constant_count = (uint32_t)builder->constants.count,
        .type_count = (uint32_t)builder->types.count,
        .plain_name_count = (uint32_t)builder->plain_names.count,
        .text_bytes = builder->text_bytes,
    };
    size_t member_bytes = header.member_count * sizeof(struct stored_member);
    size_t constant_bytes = header.constant_count * sizeof(struct stored_constant);
    size_t type_bytes = header.type_count * sizeof(struct stored_type);
    size_t plain_bytes = header.plain_name_count * sizeof(struct stored_plain_name);
    size_t size =
        sizeof header + member_bytes + constant_bytes + type_bytes + plain_bytes + header.text_bytes;
    char *image = calloc(1, size);
    if (!image)
        return error_no_memory();

    memcpy(header.magic, CATALOG_MAGIC, sizeof header.magic);
    char *end = append(image, &header, sizeof header);
    VECTOR_EACH(owned, &builder->members)
        end = append(end, &owned->member, sizeof owned->member);
    end = append(end, builder->constants.items, constant_bytes);
    end = append(end, builder->types.items, type_bytes);
    end = append(end, builder->plain_names.items, plain_bytes);
    VECTOR_EACH(name, &builder->names) {
        if (name->packed_offset)
            text_sanitize(name->text, strlen(name->text), end + name->packed_offset);
    }
    header.checksum = catalog_checksum(image, size);
    memcpy(image, &header, sizeof header);
    return catalog_adopt(image, size, false, catalog);
}

struct error *builder_finish(struct catalog_builder *builder, struct catalog **catalog)
{
    group_members(builder);
    add_plain_constants(builder);
    sort_by_name(builder, builder->constants.items, builder->constants.count, sizeof(struct stored_constant));
    sort_by_name(builder, builder->types.items, builder->types.count, sizeof(struct stored_type));
    add_plain_type_names(builder);
    sort_by_name(builder, builder->plain_names.items, builder->plain_names.count,
                 sizeof(struct stored_plain_name));
    TRY(TAKE(builder->failure));
    TRY(arena_status(builder->arena));
    place_texts(builder);
    return pack(builder, catalog);
}
