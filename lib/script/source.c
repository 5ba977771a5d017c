/* This runs in the kernel too, where there is no iconv: a script may come straight from a USB stick. */
#include "lib/script/source.h"

#include "lib/format.h"

#define BYTE_ORDER_MARK 0xfeff
#define REPLACEMENT_CHARACTER 0xfffd

enum encoding {
	UTF8,
	UTF16_LITTLE,
	UTF16_BIG,
};

size_t utf8_decode(const u8 *bytes, size_t size, u32 *character)
{
	size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	static const u32 least[] = {0, 0, 0x80, 0x800, 0x10000};

	*character = bytes[0];
	if (length == 1)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fU);
	}
	return *character >= least[length] ? length : 0;
}

/* A script starts with an ASCII character, so UTF-16 shows even without its mark. */
static enum encoding encoding_of(const u8 *file, size_t size)
{
	if (size < 2)
		return UTF8;
	if (!file[1] || (file[0] == 0xff && file[1] == 0xfe))
		return UTF16_LITTLE;
	return !file[0] || (file[0] == 0xfe && file[1] == 0xff) ? UTF16_BIG : UTF8;
}

/* A byte that is not UTF-8 is taken as Windows-1252, of which only the quotes and dashes need more than Latin-1. */
static u32 from_windows_1252(u8 byte)
{
	static const u16 from_0x91[] = {0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014};

	if (byte >= 0x91 && byte <= 0x97)
		return from_0x91[byte - 0x91];
	return byte < 0xa0 ? REPLACEMENT_CHARACTER : byte;
}

static size_t next_character(enum encoding encoding, const u8 *bytes, size_t size, u32 *character)
{
	if (encoding == UTF8 || size < 2) {
		size_t length = utf8_decode(bytes, size, character);

		if (!length)
			*character = from_windows_1252(bytes[0]);
		return length ? length : 1;
	}

	size_t high = encoding == UTF16_LITTLE, low = 1 - high;

	*character = (u32)bytes[high] << 8 | bytes[low];
	if ((bytes[high] & 0xf8) != 0xd8)
		return 2;
	if (bytes[high] >= 0xdc || size < 4 || (bytes[2 + high] & 0xfc) != 0xdc) {
		*character = REPLACEMENT_CHARACTER;
		return 2;
	}
	*character = 0x10000 + ((*character & 0x3ff) << 10 | (bytes[2 + high] & 3U) << 8 | bytes[2 + low]);
	return 4;
}

static bool is_invisible(u32 c)
{
	return c == BYTE_ORDER_MARK || c == 0xad || (c >= 0x200b && c <= 0x200f) || c == 0x2060;
}

static bool is_odd_space(u32 c)
{
	return c == '\f' || c == 0xa0 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x205f || c == 0x3000;
}

static bool append(char *text, size_t room, u32 *length, u32 c)
{
	unsigned tail = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
	static const u8 lead[] = {0, 0xc0, 0xe0, 0xf0};

	if (*length + tail >= room)
		return false;
	text[(*length)++] = (char)(lead[tail] | c >> (6 * tail));
	while (tail--)
		text[(*length)++] = (char)(0x80 | ((c >> (6 * tail)) & 0x3f));
	text[*length] = '\0';
	return true;
}

enum decoding text_decode(const u8 *file, size_t size, char *text, size_t room, u32 *length)
{
	enum encoding encoding = encoding_of(file, size);
	u32 c = 0, previous = 0;

	*length = 0;
	text[0] = '\0';
	for (size_t at = 0; at < size; previous = c) {
		at += next_character(encoding, file + at, size - at, &c);
		if (!c)
			return TEXT_HAS_NUL;
		if (!is_invisible(c) && (c != '\n' || previous != '\r') &&
		    !append(text, room, length,
			    c == '\r'	      ? '\n'
			    : is_odd_space(c) ? ' '
					      : c))
			return TEXT_TOO_LONG;
	}
	return TEXT_DECODED;
}

bool script_decode(struct script_program *program, const u8 *file, size_t size, struct script_mistake *mistake)
{
	bool fits = size <= SCRIPT_MAX_FILE_BYTES;
	enum decoding result =
		text_decode(file, fits ? size : 0, program->source, SCRIPT_MAX_BYTES, &program->source_size);

	mistake->offset = result == TEXT_HAS_NUL ? program->source_size : 0;
	if (result == TEXT_HAS_NUL)
		format(mistake->message, sizeof(mistake->message),
		       "a NUL character: this is not text in UTF-8 or UTF-16");
	else if (!fits || result == TEXT_TOO_LONG)
		format(mistake->message, sizeof(mistake->message), "the script is larger than the limit of %u KiB",
		       SCRIPT_MAX_BYTES / 1024);
	return fits && result == TEXT_DECODED;
}

struct script_place script_locate(const struct script_program *program, u32 offset)
{
	struct script_place place = {.line = 1, .column = 1};
	const char *source = program->source;

	for (u32 at = 0; at < offset; at++) {
		if (source[at] == '\n')
			place = (struct script_place){.line = place.line + 1, .column = 1, .line_offset = at + 1};
		else if ((source[at] & 0xc0) != 0x80)
			place.column++;
	}
	for (const char *c = source + place.line_offset; *c && *c != '\n'; c++)
		place.line_length++;
	return place;
}
