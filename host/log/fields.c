#include "host/log/fields.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The printable character that an escape at `text` stands for, or 0. */
static char escaped_character(const char *text)
{
	if (text[0] != '\\' || text[1] != 'x' || !isxdigit(text[2]) || !isxdigit(text[3]))
		return 0;
	int code = g_ascii_xdigit_value(text[2]) * 16 + g_ascii_xdigit_value(text[3]);

	return (char)(code >= ' ' && code <= '~' ? code : 0);
}

static const char *take_value(char **cursor)
{
	bool quoted = **cursor == '"';
	char *value = *cursor + quoted, *from = value, *to = value;

	while (*from && *from != (quoted ? '"' : ' ')) {
		char escaped = escaped_character(from);

		*to++ = (char)(escaped ? escaped : *from);
		from += escaped ? sizeof("\\xNN") - 1 : 1;
	}
	*cursor = *from ? from + 1 : from;
	*to = 0;
	return value;
}

void fields_split(struct fields *fields, char *body)
{
	fields->kind = take_value(&body);
	fields->value_count = fields->pair_count = 0;
	while (*(body += strspn(body, " ")) && fields->value_count + fields->pair_count < ARRAY_SIZE(fields->values)) {
		char *key = body, *equals = body + strcspn(body, "= \"");

		if (*equals != '=') {
			fields->values[fields->value_count++] = take_value(&body);
			continue;
		}
		*equals = 0;
		body = equals + 1;
		fields->pairs[fields->pair_count++] = (struct pair){key, take_value(&body)};
	}
}

const char *fields_value(const struct fields *fields, size_t index)
{
	return index < fields->value_count ? fields->values[index] : "";
}

const char *fields_key(const struct fields *fields, const char *key)
{
	for (size_t i = 0; i < fields->pair_count; i++)
		if (!strcmp(fields->pairs[i].key, key))
			return fields->pairs[i].value;
	return "";
}

bool fields_are_boundary(const struct fields *fields, const char *which)
{
	return !strcmp(fields->kind, "barepmu") && !strcmp(fields_value(fields, 0), which);
}

const char *read_integer(const char *text, char stop, s64 *value)
{
	char *end;

	if (!text || !isdigit(text[*text == '-']))
		return NULL;
	errno = 0;
	*value = strtoll(text, &end, 10);
	if (errno || (*end && *end != stop))
		return NULL;
	return *end ? end + 1 : end;
}

bool read_count(const char *text, unsigned *count)
{
	s64 value;

	if (!read_integer(text, 0, &value) || value < 0 || value > INT_MAX)
		return false;
	*count = (unsigned)value;
	return true;
}
