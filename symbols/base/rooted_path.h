/*
 * Opens files that a target names. Whoever owns the target chooses those names and what lies there, so
 * nothing but a regular file is ever opened: no FIFO can block us and no device notices us. Both calls give
 * a descriptor, or -1 with errno set (EINVAL: not a regular file).
 */
#pragma once

int open_regular_file(const char *path);
/* As if `root` were "/": neither ".." nor a symbolic link leads out of it. */
int open_inside_root(const char *root, const char *path);
