/* cmocka with the headers that it needs first, and an assertion for gcatlas's errors. */
#pragma once

#include "symbols/base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Consumes the error. */
static inline void assert_error_says(struct error *error, const char *words)
{
    if (!error)
        fail_msg("no error, where one should say '%s'", words);
    else if (!strstr(error->message, words))
        fail_msg("'%s' does not say '%s'", error->message, words);
    error_destroy(error);
}
