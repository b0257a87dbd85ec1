/* Numbers as users type them. Each call accepts the whole text or fails with a usage error. */
#pragma once

#include "symbols/base/error.h"

MUST_CHECK struct error *parse_count(const char *text, uint64_t *count);
/* 4096, 64m, 64MB, 64MiB, "64 MB", 1.5g */
MUST_CHECK struct error *parse_size(const char *text, uint64_t *bytes);
/* 200ms, 2s, 1.5m; a bare number is seconds */
MUST_CHECK struct error *parse_duration(const char *text, double *milliseconds);
/* Hexadecimal, with or without 0x */
MUST_CHECK struct error *parse_address(const char *text, uint64_t *address);
