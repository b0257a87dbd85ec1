/* A file that has mode 0600 and appears under its name whole or not at all, even if we are killed. */
#pragma once

#include "symbols/base/error.h"

struct output_file;

/* Fails at once if `path` exists, unless `overwrite`. */
MUST_CHECK struct error *output_file_create(const char *path, bool overwrite, struct output_file **file);
int output_file_descriptor(const struct output_file *file);
MUST_CHECK struct error *output_file_write(struct output_file *file, const void *bytes, size_t size);
/* Fails, with both sizes in the message, if the file system cannot take `bytes` more. */
MUST_CHECK struct error *output_file_require_space(const struct output_file *file, uint64_t bytes);
/* Gives the file its name. It stays open, so a recording can go on appending. */
MUST_CHECK struct error *output_file_publish(struct output_file *file);
/* Discards the file unless it was published. */
void output_file_destroy(struct output_file *file);
DEFINE_CLEANUP(output_file, output_file_destroy)
