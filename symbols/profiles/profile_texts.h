/* The .profile files of this folder, compiled in by embed.sh. */
#pragma once

struct profile_text {
    const char *name; /* NULL ends the list */
    const char *text;
};

extern const struct profile_text builtin_profiles[];
