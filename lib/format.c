#include "lib/format.h"

#include "lib/text.h"

struct output {
	char *buffer;
	size_t size;
	size_t length;
};

struct conversion {
	bool left, zero, prefix;
	size_t width;
	size_t precision;
	unsigned longs;
};

static void put(struct output *out, char c)
{
	if (out->length + 1 < out->size)
		out->buffer[out->length++] = c;
}

static void put_padded(struct output *out, const struct conversion *how, const char *lead, const char *text,
		       size_t length)
{
	size_t used = text_length(lead) + length;
	size_t padding = how->width > used ? how->width - used : 0;

	for (; padding && !how->left && !how->zero; padding--)
		put(out, ' ');
	while (*lead)
		put(out, *lead++);
	for (; padding && !how->left; padding--)
		put(out, '0');
	for (size_t i = 0; i < length; i++)
		put(out, text[i]);
	for (; padding; padding--)
		put(out, ' ');
}

static void put_number(struct output *out, const struct conversion *how, const char *lead, u64 value, char kind)
{
	const char *digits = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	unsigned base = kind == 'x' || kind == 'X' ? 16 : 10;
	char text[20];
	size_t start = sizeof(text);
	/* Leading zeros cost what other digits do, so that the date and the checksums cannot shift a simulated run. */
	size_t least = how->zero && !how->left && !*lead ? MIN(how->width, sizeof(text)) : 0;

	do {
		text[--start] = digits[value % base];
		value /= base;
	} while (sizeof(text) - start < least || value);
	put_padded(out, how, lead, text + start, sizeof(text) - start);
}

static size_t read_size(const char **pattern, va_list *arguments)
{
	size_t size = 0;

	if (**pattern == '*') {
		(*pattern)++;
		return (size_t)va_arg(*arguments, int);
	}
	while (**pattern >= '0' && **pattern <= '9')
		size = size * 10 + (size_t)(*(*pattern)++ - '0');
	return size;
}

static const char *read_conversion(const char *pattern, va_list *arguments, struct conversion *how)
{
	*how = (struct conversion){.precision = SIZE_MAX};
	for (; *pattern == '-' || *pattern == '0' || *pattern == '#'; pattern++) {
		how->left |= *pattern == '-';
		how->zero |= *pattern == '0';
		how->prefix |= *pattern == '#';
	}
	how->width = read_size(&pattern, arguments);
	if (*pattern == '.') {
		pattern++;
		how->precision = read_size(&pattern, arguments);
	}
	for (; *pattern == 'l' || *pattern == 'z'; pattern++)
		how->longs++;
	return pattern;
}

static s64 signed_argument(const struct conversion *how, va_list *arguments)
{
	if (how->longs > 1)
		return va_arg(*arguments, long long);
	return how->longs ? (s64)va_arg(*arguments, long) : (s64)(s32)va_arg(*arguments, int);
}

static u64 unsigned_argument(const struct conversion *how, va_list *arguments)
{
	if (how->longs > 1)
		return va_arg(*arguments, unsigned long long);
	return how->longs ? (u64)va_arg(*arguments, unsigned long) : (u64)(u32)va_arg(*arguments, unsigned);
}

static void convert(struct output *out, char kind, const struct conversion *how, va_list *arguments)
{
	if (kind == 's') {
		const char *text = va_arg(*arguments, const char *);
		size_t length = 0;

		while (length < how->precision && text[length])
			length++;
		put_padded(out, how, "", text, length);
	} else if (kind == 'c') {
		char c = (char)va_arg(*arguments, int);

		put_padded(out, how, "", &c, 1);
	} else if (kind == 'd') {
		s64 value = signed_argument(how, arguments);

		put_number(out, how, value < 0 ? "-" : "", value < 0 ? -(u64)value : (u64)value, kind);
	} else if (kind == 'u' || kind == 'x' || kind == 'X') {
		/* Unlike printf, %#x gives 0x0 for zero: a register value should always look like one. */
		put_number(out, how, how->prefix ? "0x" : "", unsigned_argument(how, arguments), kind);
	} else {
		put(out, kind);
	}
}

size_t format_list(char *buffer, size_t size, const char *pattern, va_list arguments)
{
	struct output out = {buffer, size, 0};
	struct conversion how;
	va_list rest;

	va_copy(rest, arguments);
	for (; *pattern; pattern++) {
		if (*pattern != '%') {
			put(&out, *pattern);
			continue;
		}
		pattern = read_conversion(pattern + 1, &rest, &how);
		if (!*pattern)
			break;
		convert(&out, *pattern, &how, &rest);
	}
	va_end(rest);
	if (size)
		buffer[out.length] = '\0';
	return out.length;
}

size_t format(char *buffer, size_t size, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	size_t length = format_list(buffer, size, pattern, arguments);
	va_end(arguments);
	return length;
}

void format_append(char *buffer, size_t size, const char *pattern, ...)
{
	size_t used = text_length(buffer);
	va_list arguments;

	va_start(arguments, pattern);
	format_list(buffer + used, size - used, pattern, arguments);
	va_end(arguments);
}
