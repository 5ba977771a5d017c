#include "lib/format.h"
#include "lib/script/compiler.h"
#include "lib/script/source.h"
#include "lib/text.h"

static const char *const pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
static const char singles[] = "()+-*/%&|^~!<>=,.";

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

bool is_word_character(char c)
{
	return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static u32 character_at(const struct compiler *c, u32 offset)
{
	u32 character;

	utf8_decode((const u8 *)c->program->source + offset, c->program->source_size + 1 - offset, &character);
	return character;
}

static bool is_curly_double_quote(u32 character)
{
	return (character >= 0x201c && character <= 0x201f) || character == 0xab || character == 0xbb;
}

static void refuse_character(struct compiler *c, u32 offset)
{
	u32 character = character_at(c, offset);

	if (is_curly_double_quote(character) || (character >= 0x2018 && character <= 0x201b))
		fail_at(c, offset, "a curly quote (U+%04X), as mail programs and word processors make them: write \"",
			character);
	else if ((character >= 0x2010 && character <= 0x2015) || character == 0x2212)
		fail_at(c, offset, "a typographic dash (U+%04X): write -", character);
	else if (character == '\'')
		fail_at(c, offset, "a single quote: text stands in double quotes");
	else if (character == ';')
		fail_at(c, offset, "unexpected ';': a statement ends with its line");
	else if (character > ' ' && character < 0x7f)
		fail_at(c, offset, "unexpected '%c'", (char)character);
	else
		fail_at(c, offset, "the character U+%04X may stand only in a comment or in quotes", character);
}

static void scan_number(struct compiler *c)
{
	const char *text = spelling_of(c, &c->token);
	char digits[64];
	size_t length = 0;

	for (u32 i = 0; i < c->token.length && length < sizeof(digits); i++)
		if (text[i] != '_')
			digits[length++] = text[i];
	c->token.kind = TOKEN_NUMBER;
	if (length == sizeof(digits) || !text_to_number(digits, length, &c->token.number))
		fail_at(c, c->token.offset, "'%.*s' is not a decimal or 0x number that fits 64 bits", (int)length,
			digits);
	else if (length > 1 && digits[0] == '0' && is_digit(digits[1]))
		/* C would read it as octal, and 1,000 in a list would be two numbers. */
		fail_at(c, c->token.offset, "a decimal number may not start with 0; to group digits, write 1_000");
}

static bool closes_call(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return *text == ')';
}

static void scan_text(struct compiler *c, bool may_span_lines)
{
	const char *source = c->program->source;
	u32 start = c->at++;

	for (; source[c->at] && source[c->at] != '"' && (may_span_lines || source[c->at] != '\n'); c->at++) {
		if ((u8)source[c->at] >= 0xc0 && is_curly_double_quote(character_at(c, c->at)))
			refuse_character(c, c->at);
		c->line += source[c->at] == '\n';
		if (source[c->at] == '\\' && (source[c->at + 1] == '"' || source[c->at + 1] == '\\'))
			c->at++;
	}
	if (source[c->at] != '"' || (c->line != c->token.line && !closes_call(source + c->at + 1)))
		fail_at(c, start, "this quote is never closed");
	if (c->failed)
		return;
	c->token.kind = TOKEN_TEXT;
	c->token.length = ++c->at - start;
}

static void scan_symbol(struct compiler *c)
{
	const char *text = c->program->source + c->at;

	c->token.kind = TOKEN_SYMBOL;
	c->token.length = 1;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (text_after(text, pairs[i]))
			c->token.length = 2;
	if (!singles[text_until(singles, *text)])
		refuse_character(c, c->at);
	c->at += c->token.length;
}

static void scan_word(struct compiler *c, bool is_name)
{
	const char *source = c->program->source;

	while (is_word_character(source[c->at]) || (is_name && (source[c->at] == '-' || source[c->at] == '.')))
		c->at++;
	c->token.kind = TOKEN_WORD;
	c->token.length = c->at - c->token.offset;
	if (!is_name && is_digit(source[c->token.offset]))
		scan_number(c);
	else if (c->token.length > SCRIPT_MAX_NAME)
		fail_at(c, c->token.offset, "this name is longer than the limit of %u characters", SCRIPT_MAX_NAME);
}

static void scan(struct compiler *c, bool is_name, bool may_span_lines)
{
	const char *source = c->program->source;

	if (c->failed)
		return;
	while (source[c->at] == ' ' || source[c->at] == '\t')
		c->at++;
	if (source[c->at] == '#')
		c->at += (u32)text_until(source + c->at, '\n');
	c->previous = c->token;
	c->token = (struct token){.kind = TOKEN_END_OF_FILE, .offset = c->at, .line = c->line};
	if (source[c->at] == '\n') {
		c->token.kind = TOKEN_END_OF_LINE;
		c->at++;
		c->line++;
	} else if (source[c->at] == '"') {
		scan_text(c, may_span_lines);
	} else if (is_word_character(source[c->at])) {
		scan_word(c, is_name);
	} else if (source[c->at]) {
		scan_symbol(c);
	}
}

void advance(struct compiler *c)
{
	scan(c, false, false);
}

void advance_to_name(struct compiler *c)
{
	scan(c, true, false);
}

void advance_to_assembly(struct compiler *c)
{
	scan(c, false, true);
}

const char *spelling_of(const struct compiler *c, const struct token *token)
{
	return c->program->source + token->offset;
}

bool token_is(const struct compiler *c, const struct token *token, const char *text)
{
	return text_span_equal(spelling_of(c, token), token->length, text);
}

bool accept_token(struct compiler *c, const char *text)
{
	if (!token_is(c, &c->token, text))
		return false;
	advance(c);
	return true;
}

void demand_token(struct compiler *c, const char *text)
{
	char quoted[16];

	if (accept_token(c, text))
		return;
	format(quoted, sizeof(quoted), "'%s'", text);
	fail_expecting(c, quoted);
}
