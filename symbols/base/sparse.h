/* Writing files that are mostly zeros, as cores are, without spending disk on the zeros. */
#pragma once

#include "symbols/base/common.h"

bool is_all_zero(const uint8_t *bytes, size_t size);
/* Into a part of the file that was never written. The caller sets the length. False with errno set. */
bool write_sparsely(int fd, uint64_t offset, const uint8_t *bytes, size_t size);
