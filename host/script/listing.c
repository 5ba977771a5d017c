#include "host/script/listing.h"

#include <string.h>

#define BLANKS " \t\r"
/* A local label that no one would write. */
#define NOTE_LABEL "1999999999"

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) || (text[length] && strchr("_.$", text[length])))
		length++;
	return length;
}

static bool is_directive(const char *text, const char *name)
{
	return name_length(text) == strlen(name) && !g_ascii_strncasecmp(text, name, strlen(name));
}

static const char *skip_labels(const char *at, GHashTable *labels)
{
	for (;;) {
		at += strspn(at, BLANKS);

		size_t length = name_length(at), blanks = strspn(at + length, BLANKS);

		if (!length || at[length + blanks] != ':')
			return at;
		if (!g_ascii_isdigit(*at))
			g_hash_table_add(labels, g_strndup(at, length));
		at += length + blanks + 1;
	}
}

/* A semicolon in a comment does no harm: the note that follows it is part of the comment too. */
static const char *end_of_statement(const char *at)
{
	if (*at == '#' || (at[0] == '/' && at[1] == '/'))
		return at + strcspn(at, "\n");
	for (bool quoted = false; *at && *at != '\n' && (quoted || *at != ';'); at++) {
		if (*at == '\\' && at[1] && at[1] != '\n')
			at++;
		else if (!quoted && *at == '\'' && at[1] && at[1] != '\n' && at[2] == '\'')
			at += 2;
		else
			quoted ^= *at == '"';
	}
	return at;
}

/* clang writes these one item at a time. A count that depends on its own address cannot be moved to a note. */
static bool is_fill(const char *text, size_t length)
{
	g_autofree char *statement = *text == '.' ? g_strndup(text, length) : NULL;

	return statement && text_has_pattern(statement, "(?i)^\\.(fill|(ds|dcb)(\\.[a-z])?)[ \t][^.$,'#/]*(,|$)");
}

struct listing listing_of(const char *text)
{
	struct listing listing = {text, g_array_new(false, false, sizeof(struct statement)),
				  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), false};
	unsigned depth = 0;

	for (const char *at = text; *at; at += *at != '\0') {
		const char *start = skip_labels(at, listing.labels);
		struct statement statement = {.start = (u32)(start - text), .depth = depth};

		at = end_of_statement(start);
		statement.length = (u32)(at - start);
		statement.starts_block = is_directive(start, ".rept") || is_directive(start, ".rep");
		if (statement.starts_block || is_fill(start, statement.length)) {
			statement.count_at = statement.start + (u32)name_length(start);
			statement.count_end =
				statement.start + (statement.starts_block
							   ? statement.length
							   : (u32)MIN(strcspn(start, ",;\n"), statement.length));
			listing.repeats = true;
		}
		depth += statement.starts_block;
		statement.ends_block = depth && is_directive(start, ".endr");
		depth -= statement.ends_block;
		if (statement.length)
			g_array_append_val(listing.statements, statement);
	}
	return listing;
}

bool listing_can_share(const struct listing *listing)
{
	return !text_has_pattern(listing->text, "(?i)[\"=]|/\\*|\\.(code|if|set|equ|arch|cpu|machine|req|end\\b)");
}

/* `number` is negative to leave the labels as they are. */
static void write_part(GString *source, const struct listing *listing, u32 start, u32 end, int number,
		       const struct arch *arch)
{
	for (const char *at = listing->text + start; at < listing->text + end;) {
		size_t length = MIN(MAX(name_length(at), 1), (size_t)(listing->text + end - at));
		g_autofree char *word = number >= 0 ? g_strndup(at, length) : NULL;

		/* The prologue makes r14 a name for a number, but as a base register clang wants %r14. */
		if (at > listing->text && at[-1] == '(' && *at == 'r' && at[length] == ')' && length > 1 &&
		    strspn(at + 1, "0123456789") == length - 1 && strstr(arch->asm_prologue, ".set r"))
			g_string_append_c(source, '%');
		g_string_append_len(source, at, (gssize)length);
		if (word && g_hash_table_contains(listing->labels, word))
			g_string_append_printf(source, "_%d", number);
		at += length;
	}
}

static void open_note(GString *source, unsigned number, unsigned index)
{
	g_string_append_printf(source,
			       NOTE_LABEL ": .pushsection " NOTES_SECTION "%u; .quad " NOTE_LABEL "b - .Lstart%u, %u",
			       number, number, index);
}

void listing_write(GString *source, struct listing *listing, unsigned number, enum listing_form form, bool shared,
		   const struct arch *arch)
{
	int suffix = shared ? (int)number : -1;
	u32 done = 0;

	g_string_append_printf(source, "%s; .section " CODE_SECTION "%u, \"ax\"; .Lstart%u:\n", arch->asm_prologue,
			       number, number);
	for (unsigned i = 0; i < listing->statements->len; i++) {
		struct statement *statement = &g_array_index(listing->statements, struct statement, i);
		bool counts = form == LISTING_ONE_PASS && statement->count_at;

		write_part(source, listing, done, statement->start, suffix, arch);
		statement->noted = form != LISTING_TOP || !statement->depth;
		if (statement->noted) {
			open_note(source, number, i);
			g_string_append(source, counts ? ", 0, " : "; .popsection; ");
		}
		statement->written = (u32)source->len;
		done = statement->start + statement->length;
		if (counts) {
			write_part(source, listing, statement->count_at, statement->count_end, suffix, arch);
			g_string_append(source, "\n.popsection; ");
			write_part(source, listing, statement->start, statement->count_at, suffix, arch);
			g_string_append(source, " 1");
		}
		write_part(source, listing, counts ? statement->count_end : statement->start, done, suffix, arch);
	}
	write_part(source, listing, done, (u32)strlen(listing->text), suffix, arch);
	g_string_append_c(source, '\n');
	open_note(source, number, listing->statements->len);
	g_string_append(source, "; .popsection\n");
}

u32 listing_place(const struct listing *listing, size_t offset)
{
	u32 place = 0;

	for (unsigned i = 0; i < listing->statements->len; i++) {
		const struct statement *statement = &g_array_index(listing->statements, struct statement, i);

		if (offset >= statement->written)
			place = statement->start + (u32)MIN(offset - statement->written, statement->length);
	}
	return place;
}
