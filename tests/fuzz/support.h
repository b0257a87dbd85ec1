/* What the libFuzzer targets share. */
#pragma once

#include "symbols/base/common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory_file {
    int fd;
    char path[32];
};

/* The caller closes `fd`. */
struct memory_file memory_file_create(const uint8_t *data, size_t size);

/* Runs "COMMAND OPTIONS..." on a file as main would, and discards the error. */
void run_command_line(const char *line, const char *path);
