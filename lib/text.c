#include "lib/text.h"

size_t text_length(const char *text)
{
	return text_until(text, '\0');
}

bool text_equal(const char *a, const char *b)
{
	return text_span_equal(a, text_length(a), b);
}

bool text_span_equal(const char *span, size_t length, const char *text)
{
	for (size_t i = 0; i < length; i++)
		if (!text[i] || span[i] != text[i])
			return false;
	return !text[length];
}

const char *text_after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

size_t text_until(const char *text, char stop)
{
	size_t length = 0;

	while (text[length] && text[length] != stop)
		length++;
	return length;
}

static unsigned digit_value(char c)
{
	char lower = (char)(c | 0x20);

	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a') + 10 : 16;
}

bool text_to_number(const char *span, size_t length, u64 *value)
{
	bool hex = length > 2 && span[0] == '0' && (span[1] | 0x20) == 'x';
	unsigned base = hex ? 16 : 10;
	u64 total = 0;

	for (size_t i = hex ? 2 : 0; i < length; i++) {
		unsigned digit = digit_value(span[i]);

		if (digit >= base || total > (~0ULL - digit) / base)
			return false;
		total = total * base + digit;
	}
	*value = total;
	return length > 0;
}

/* The length of the glob's first item if that matches the character, else 0. A '[' that is never closed is itself. */
static size_t match_one(const char *glob, size_t length, char c)
{
	bool negated = length > 1 && (glob[1] == '!' || glob[1] == '^'), found = false;

	for (size_t first = 1U + negated, at = first; *glob == '[' && at < length; at++) {
		char low = glob[at];

		if (low == ']' && at > first)
			return found != negated ? at + 1 : 0;
		if (at + 2 < length && glob[at + 1] == '-' && glob[at + 2] != ']')
			at += 2;
		found |= c >= low && c <= glob[at];
	}
	return *glob == '?' || *glob == c;
}

bool glob_match(const char *glob, size_t glob_length, const char *name)
{
	const char *retry_name = NULL;
	size_t retry_at = 0, at = 0, item;

	while (*name) {
		if (at < glob_length && glob[at] == '*') {
			retry_at = ++at;
			retry_name = name;
		} else if (at < glob_length && (item = match_one(glob + at, glob_length - at, *name)) != 0) {
			at += item;
			name++;
		} else if (retry_name) {
			at = retry_at;
			name = ++retry_name;
		} else {
			return false;
		}
	}
	while (at < glob_length && glob[at] == '*')
		at++;
	return at == glob_length;
}

bool text_matches(const char *text, const char *glob)
{
	return glob_match(glob, text_length(glob), text);
}
