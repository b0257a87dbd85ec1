/* A built-in description of an ANSI terminal, for a container that has no terminfo database. */
#pragma once

/* The terminal type to give to ncurses: TERM if it has a usable description, else the built-in one. */
const char *terminfo_choose(void);
