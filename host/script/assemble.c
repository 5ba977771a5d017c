#include "host/script/assemble.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "host/script/object.h"

/* With more passes than this, a fault in a .rept names the whole block. */
#define NOTED_PASSES_MAX 256
/* clang itself refuses a .rept inside 20 others. */
#define DEEPEST_REPT 32
#define STATEMENT_SHOWN_MAX 72

/* One text for one architecture. It has either a link or a mistake, once it is settled. */
struct piece {
	struct listing listing;
	enum listing_form form;
	GString *link;
	size_t code_size;
	struct script_mistake mistake;
	bool endless;
};

static PRINTF_LIKE(3, 4) void refuse(struct piece *piece, size_t offset, const char *pattern, ...)
{
	va_list arguments;

	piece->mistake.offset = (u32)offset;
	va_start(arguments, pattern);
	vsnprintf(piece->mistake.message, sizeof(piece->mistake.message), pattern, arguments);
	va_end(arguments);
}

static void refuse_length(struct piece *piece, bool endless)
{
	piece->endless = endless;
	refuse(piece, 0, "this code is longer than the limit of 1 MiB");
}

static bool is_settled(const struct piece *piece)
{
	return piece->link || *piece->mistake.message;
}

/* Scripts arrive by mail, so they may not read the host's files, nor spell a directive that does through a macro. */
static struct piece *piece_of(const char *text, const struct arch *arch)
{
	static const char *const forbidden[] = {".include", ".incbin", ".macro", ".irp", ".altmacro"};
	static GHashTable *pieces;
	g_autofree char *key = g_strdup_printf("%s %s", arch->name, text);

	pieces = pieces ? pieces : g_hash_table_new(g_str_hash, g_str_equal);

	struct piece *piece = g_hash_table_lookup(pieces, key);

	if (piece)
		return piece;
	piece = g_new0(struct piece, 1);
	piece->listing = listing_of(key + strlen(arch->name) + 1);
	g_hash_table_insert(pieces, g_steal_pointer(&key), piece);
	for (size_t i = 0; i < ARRAY_SIZE(forbidden) && !is_settled(piece); i++)
		if (strcasestr(text, forbidden[i]))
			refuse(piece, (size_t)(strcasestr(text, forbidden[i]) - text), "asm() may not use %s",
			       forbidden[i]);
	if (!*text)
		piece->link = g_string_new("0\n");
	else if (!object_assembler())
		refuse(piece, 0, "asm() needs clang, which is not installed");
	return piece;
}

static GString *source_of(GPtrArray *pieces, bool one_pass, const struct arch *arch)
{
	GString *source = g_string_new(NULL);

	for (unsigned i = 0; i < pieces->len; i++) {
		struct piece *piece = pieces->pdata[i];

		listing_write(source, &piece->listing, i, one_pass ? LISTING_ONE_PASS : piece->form, pieces->len > 1,
			      arch);
	}
	return source;
}

/* clang takes seconds over a million passes, so one pass and the counts must tell whether the code can fit. */
static void judge_size(struct piece *piece, const struct notes *notes)
{
	GArray *statements = piece->listing.statements;
	double passes[DEEPEST_REPT + 1] = {1};
	double size = 0, all_passes = 0, most_passes = 0;
	size_t depth = 0;

	for (size_t note = 0; note + 1 < notes->count && note_index(notes, note) < statements->len; note++) {
		const struct statement *statement =
			&g_array_index(statements, struct statement, note_index(notes, note));

		all_passes += passes[depth];
		if (statement->count_at && depth < DEEPEST_REPT && note + 2 < notes->count) {
			double times = passes[depth] * (double)MAX((s64)note_index(notes, note + 1), 0);

			most_passes = MAX(most_passes, times);
			if (statement->starts_block)
				passes[++depth] = times;
			else
				size += times *
					((double)note_offset(notes, note + 2) - (double)note_offset(notes, note));
			note++;
		} else {
			depth -= depth && statement->ends_block;
			size += passes[depth] *
				((double)note_offset(notes, note + 1) - (double)note_offset(notes, note));
		}
	}
	/* Under a condition or an alignment, the other passes may be shorter than the first. */
	if (most_passes > SCRIPT_MAX_CODE_BYTES ||
	    (size > SCRIPT_MAX_CODE_BYTES && !text_has_pattern(piece->listing.text, "(?i)\\.if|align|\\.org")))
		refuse_length(piece, true);
	if (all_passes <= NOTED_PASSES_MAX)
		piece->form = LISTING_WHOLE;
}

/* A statement that has no note of its own is shown with the one before it. */
static void add_statement(GString *link, const struct listing *listing, u64 offset, size_t index)
{
	const struct statement *first = &g_array_index(listing->statements, struct statement, index), *last = first;

	while (++index < listing->statements->len && !last[1].noted)
		last++;

	size_t length = last->start + last->length - first->start;
	g_autofree char *text = g_strndup(listing->text + first->start, MIN(length, STATEMENT_SHOWN_MAX));

	g_string_append_printf(link, "%llu %s%s\n", offset,
			       g_strchomp(g_strdelimit(g_strdelimit(text, "\n", ';'), "\t", ' ')),
			       length > STATEMENT_SHOWN_MAX ? "..." : "");
}

static void take_code(struct piece *piece, const struct object *object, unsigned number)
{
	struct notes notes = object_notes(object, number);
	unsigned count = piece->listing.statements->len;
	const struct section *code = object_code(object, number);

	if (object_has_relocations(object, number)) {
		refuse(piece, 0,
		       "this code uses an undefined name or an absolute address; it is copied to where it runs, "
		       "so it may refer only to its own labels, relatively");
	} else if (!code || !notes.count || note_index(&notes, notes.count - 1) != count) {
		refuse(piece, 0, "this code may not end the assembly or leave its section");
	} else if (code->size > SCRIPT_MAX_CODE_BYTES) {
		refuse_length(piece, false);
	} else {
		piece->code_size = code->size;
		piece->link = g_string_new(NULL);
		g_string_append_printf(piece->link, "%zu\n", code->size);
		g_string_append_len(piece->link, (const char *)code->bytes, (gssize)code->size);
		for (size_t note = 0; note + 1 < notes.count; note++)
			if (note_index(&notes, note) < count &&
			    note_offset(&notes, note) < note_offset(&notes, note + 1))
				add_statement(piece->link, &piece->listing, note_offset(&notes, note),
					      note_index(&notes, note));
	}
}

static void explain_failure(struct piece *piece, const struct object *object, const char *source,
			    const struct arch *arch)
{
	size_t offset;
	const char *message = object_error(object, source, &offset);

	if (g_str_has_prefix(message, "Undefined temporary symbol"))
		refuse(piece, 0, "this code jumps to a local label that it does not define");
	else if (g_str_has_prefix(message, "Cannot represent a difference across sections"))
		refuse(piece, 0, "this code may not end the assembly or leave its section");
	else
		refuse(piece, listing_place(&piece->listing, offset), "cannot assemble for %s: %.*s%s", arch->name,
		       (int)strcspn(message, "\n"), message,
		       strpbrk(piece->listing.text, "%$") && arch->intel_syntax ? " (asm() takes Intel syntax)" : "");
}

/* Returns false if clang refused several pieces together, which says nothing of any one of them. */
static bool judge_sizes(GPtrArray *pieces, const struct arch *arch)
{
	g_autoptr(GString) source = source_of(pieces, true, arch);
	struct object object = object_make(source, arch);
	bool judged = object.bytes || pieces->len == 1;

	for (unsigned i = pieces->len; i-- && judged;) {
		struct notes notes = object_notes(&object, i);

		judge_size(pieces->pdata[i], &notes);
		if (object.endless)
			refuse_length(pieces->pdata[i], true);
		if (is_settled(pieces->pdata[i]))
			g_ptr_array_remove_index(pieces, i);
	}
	object_free(&object);
	return judged;
}

/* One piece is always settled. Of several, a faulty one is left for a run of its own, which names its mistake. */
static void assemble(GPtrArray *pieces, const struct arch *arch)
{
	const bool alone = pieces->len == 1;
	bool repeats = false;

	for (unsigned i = 0; i < pieces->len; i++)
		repeats |= ((struct piece *)pieces->pdata[i])->listing.repeats;
	if ((repeats && !judge_sizes(pieces, arch)) || !pieces->len)
		return;

	g_autoptr(GString) source = source_of(pieces, false, arch);
	struct object object = object_make(source, arch);

	for (unsigned i = 0; i < pieces->len; i++) {
		if (object.bytes && (alone || !object_has_relocations(&object, i)))
			take_code(pieces->pdata[i], &object, i);
		else if (alone && object.endless)
			refuse_length(pieces->pdata[i], true);
		else if (alone)
			explain_failure(pieces->pdata[i], &object, source->str, arch);
	}
	object_free(&object);
}

void script_assemble_together(GPtrArray *texts, const struct arch *arch)
{
	g_autoptr(GPtrArray) pieces = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for_each_string(text, texts) {
		struct piece *piece = piece_of(text, arch);

		if (!is_settled(piece) && listing_can_share(&piece->listing) && g_hash_table_add(seen, piece))
			g_ptr_array_add(pieces, piece);
	}
	if (pieces->len > 1)
		assemble(pieces, arch);
}

bool script_assemble(const char *text, const struct arch *arch, struct machine_code *code,
		     struct script_mistake *mistake)
{
	struct piece *piece = piece_of(text, arch);
	g_autoptr(GPtrArray) pieces = g_ptr_array_new();

	g_ptr_array_add(pieces, piece);
	if (!is_settled(piece))
		assemble(pieces, arch);
	*code = (struct machine_code){.endless = piece->endless};
	if (piece->link)
		*code = (struct machine_code){piece->link->str, piece->link->len, piece->code_size, false};
	else
		*mistake = piece->mistake;
	return piece->link;
}
