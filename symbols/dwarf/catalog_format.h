/* A catalog's bytes: the header, then members, constants, types, plain names and texts. */
#pragma once

#include "symbols/base/common.h"

/* Change the last digit with the records, or with what a scan puts into them. */
#define CATALOG_MAGIC "gcatyp01"

struct stored_header {
    char magic[8];
    uint64_t checksum; /* of everything after it */
    uint32_t member_count, constant_count, type_count, plain_name_count;
    uint64_t text_bytes;
};

/* Names are offsets into the texts. */
struct stored_member {
    int64_t value;
    uint32_t name, type_name, inner_type;
    uint32_t element_size, element_count;
    uint8_t role : 7, is_array : 1;
    uint8_t kind, bit_offset, bit_size;
};

/* Constants, types and plain names start with their name, and are sorted by it. */
struct stored_constant {
    uint32_t name;
    uint32_t is_ambiguous;
    int64_t value;
};

struct stored_type {
    uint32_t name;
    uint32_t size;
    uint32_t first_member, member_count;
    uint16_t kind, is_ambiguous;
};

struct stored_plain_name {
    uint32_t name;
    uint32_t type; /* an index */
};

uint64_t catalog_hash(const void *bytes, size_t size);
/* `size` covers at least a header. */
uint64_t catalog_checksum(const void *image, size_t size);
