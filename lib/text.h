/* Strings, for code that has no C library. */
#pragma once

#include "lib/types.h"

size_t text_length(const char *text);
bool text_equal(const char *a, const char *b);
/* Whether the `length` characters at `span` are exactly `text`. */
bool text_span_equal(const char *span, size_t length, const char *text);
/* What follows `prefix`, or NULL if the text starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* The length of the text before the first `stop`, or all of it. */
size_t text_until(const char *text, char stop);

/* A whole decimal or 0x number that fits 64 bits. */
bool text_to_number(const char *span, size_t length, u64 *value);

/* As the shell's: * matches any run of characters, ? any one, and [a-cx] or [!a-cx] one in or outside a set. */
bool glob_match(const char *glob, size_t glob_length, const char *name);
/* The same, for a glob that is a whole string. */
bool text_matches(const char *text, const char *glob);
