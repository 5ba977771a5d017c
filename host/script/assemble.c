#include "host/script/assemble.h"

#include <elf.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/script/listing.h"
#include "host/support/cleanup.h"
#include "host/support/elf_file.h"
#include "host/support/files.h"
#include "host/support/process.h"
#include "version.h"

#define PATIENCE_SECONDS 120
/*
 * A million instructions take clang a fraction of these 10 CPU-seconds. The file size is in blocks of 512 bytes. ccache
 * would hide the signal by which a limit shows.
 */
#define WITHIN_LIMITS "ulimit -t 10; ulimit -f 32768; ulimit -c 0; export CCACHE_DISABLE=1; exec \"$@\""
#define OBJECT_LIMIT ((size_t)16 << 20)
#define SOURCE_NAME "snippet.s"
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

struct object {
	char *bytes, *printed;
	size_t size;
	GString *source;
	bool endless;
};

struct notes {
	const u8 *bytes;
	size_t count;
	bool big_endian;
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

/* The clang that built barepmu may be the only one here, or be absent where barepmu was installed. */
static char *find_clang(void)
{
	static char *found;

	if (!found)
		found = program_exists(BAREPMU_CLANG) ? BAREPMU_CLANG : program_exists("clang") ? "clang" : NULL;
	return found;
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
	else if (!find_clang())
		refuse(piece, 0, "asm() needs clang, which is not installed");
	return piece;
}

static struct object run_clang(GPtrArray *pieces, bool one_pass, const struct arch *arch)
{
	const char *source = temp_path(SOURCE_NAME), *path = temp_path("snippet.o");
	g_autofree char *target = g_strdup_printf("--target=%s", arch->clang_target);
	char *const command[] = {"sh",
				 "-c",
				 WITHIN_LIMITS,
				 "sh",
				 find_clang(),
				 target,
				 "-w",
				 "-fno-color-diagnostics",
				 "-fno-crash-diagnostics",
				 "-c",
				 (char *)source,
				 "-o",
				 (char *)path,
				 NULL};
	struct object object = {.source = g_string_new(NULL)};

	for (unsigned i = 0; i < pieces->len; i++) {
		struct piece *piece = pieces->pdata[i];

		listing_write(object.source, &piece->listing, i, one_pass ? LISTING_ONE_PASS : piece->form,
			      pieces->len > 1, arch);
	}

	int status = write_file(source, object.source->str, object.source->len)
			     ? process_run(command, PATIENCE_SECONDS, &object.printed)
			     : -1;

	object.endless = status == 128 + SIGKILL || status == 128 + SIGXCPU || status == 128 + SIGXFSZ;
	if (!status)
		object.bytes = read_file(path, OBJECT_LIMIT, &object.size);
	return object;
}

static void free_object(struct object *object)
{
	g_free(object->bytes);
	g_free(object->printed);
	g_string_free(object->source, true);
}

static const u8 *section_of(const struct object *object, const char *prefix, unsigned number, size_t *size)
{
	g_autofree char *name = g_strdup_printf("%s" CODE_SECTION, prefix, number);

	return elf_section((const u8 *)object->bytes, object->size, name, size);
}

static struct notes notes_of(const struct object *object, unsigned number)
{
	g_autofree char *name = g_strdup_printf(NOTES_SECTION, number);
	size_t size;
	const u8 *bytes = elf_section((const u8 *)object->bytes, object->size, name, &size);

	return (struct notes){bytes, bytes ? size / NOTE_SIZE : 0, bytes && object->bytes[EI_DATA] == ELFDATA2MSB};
}

static u64 word_of(const struct notes *notes, size_t index)
{
	u64 word;

	memcpy(&word, notes->bytes + index * sizeof(word), sizeof(word));
	return notes->big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

#define offset_in(notes, note) word_of(notes, 2 * (note))
#define index_in(notes, note) word_of(notes, 2 * (note) + 1)

/* clang takes seconds over a million passes, so one pass and the counts must tell whether the code can fit. */
static void judge_size(struct piece *piece, const struct notes *notes)
{
	GArray *statements = piece->listing.statements;
	double passes[DEEPEST_REPT + 1] = {1};
	double size = 0, all_passes = 0, most_passes = 0;
	size_t depth = 0;

	for (size_t note = 0; note + 1 < notes->count && index_in(notes, note) < statements->len; note++) {
		const struct statement *statement = &g_array_index(statements, struct statement, index_in(notes, note));

		all_passes += passes[depth];
		if (statement->count_at && depth < DEEPEST_REPT && note + 2 < notes->count) {
			double times = passes[depth] * (double)MAX((s64)index_in(notes, note + 1), 0);

			most_passes = MAX(most_passes, times);
			if (statement->starts_block)
				passes[++depth] = times;
			else
				size += times * ((double)offset_in(notes, note + 2) - (double)offset_in(notes, note));
			note++;
		} else {
			depth -= depth && statement->ends_block;
			size += passes[depth] * ((double)offset_in(notes, note + 1) - (double)offset_in(notes, note));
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

static bool has_relocations(const struct object *object, unsigned number)
{
	size_t size;

	return section_of(object, ".rela", number, &size) || section_of(object, ".rel", number, &size);
}

static void take_code(struct piece *piece, const struct object *object, unsigned number)
{
	struct notes notes = notes_of(object, number);
	unsigned count = piece->listing.statements->len;
	size_t size;
	const u8 *code = section_of(object, "", number, &size);

	if (has_relocations(object, number)) {
		refuse(piece, 0,
		       "this code uses an undefined name or an absolute address; it is copied to where it runs, "
		       "so it may refer only to its own labels, relatively");
	} else if (!code || !notes.count || index_in(&notes, notes.count - 1) != count) {
		refuse(piece, 0, "this code may not end the assembly or leave its section");
	} else if (size > SCRIPT_MAX_CODE_BYTES) {
		refuse_length(piece, false);
	} else {
		piece->code_size = size;
		piece->link = g_string_new(NULL);
		g_string_append_printf(piece->link, "%zu\n", size);
		g_string_append_len(piece->link, (const char *)code, (gssize)size);
		for (size_t note = 0; note + 1 < notes.count; note++)
			if (index_in(&notes, note) < count && offset_in(&notes, note) < offset_in(&notes, note + 1))
				add_statement(piece->link, &piece->listing, offset_in(&notes, note),
					      index_in(&notes, note));
	}
}

static size_t offset_of_place(const char *text, unsigned long line, unsigned long column)
{
	size_t at = 0;

	for (; line > 1 && text[at]; at++)
		line -= text[at] == '\n';
	return at + MIN(column ? column - 1 : 0, strcspn(text + at, "\n"));
}

static void explain_failure(struct piece *piece, const struct object *object, const struct arch *arch)
{
	const char *printed = object->printed && *object->printed ? object->printed : "clang did not run to its end";
	const char *error = strstr(printed, "error: "), *place = strstr(printed, SOURCE_NAME ":");
	const char *message = error ? error + strlen("error: ") : printed;
	unsigned long line = 0, column = 0;

	if (place && place < error) {
		char *rest;

		line = strtoul(place + strlen(SOURCE_NAME ":"), &rest, 10);
		column = *rest ? strtoul(rest + 1, NULL, 10) : 0;
	}
	if (g_str_has_prefix(message, "Undefined temporary symbol"))
		refuse(piece, 0, "this code jumps to a local label that it does not define");
	else if (g_str_has_prefix(message, "Cannot represent a difference across sections"))
		refuse(piece, 0, "this code may not end the assembly or leave its section");
	else
		refuse(piece, listing_place(&piece->listing, offset_of_place(object->source->str, line, column)),
		       "cannot assemble for %s: %.*s%s", arch->name, (int)strcspn(message, "\n"), message,
		       strpbrk(piece->listing.text, "%$") && arch->intel_syntax ? " (asm() takes Intel syntax)" : "");
}

/* Returns false if clang refused several pieces together, which says nothing of any one of them. */
static bool judge_sizes(GPtrArray *pieces, const struct arch *arch)
{
	struct object object = run_clang(pieces, true, arch);
	bool judged = object.bytes || pieces->len == 1;

	for (unsigned i = pieces->len; i-- && judged;) {
		struct notes notes = object.bytes ? notes_of(&object, i) : (struct notes){0};

		judge_size(pieces->pdata[i], &notes);
		if (object.endless)
			refuse_length(pieces->pdata[i], true);
		if (is_settled(pieces->pdata[i]))
			g_ptr_array_remove_index(pieces, i);
	}
	free_object(&object);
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

	struct object object = run_clang(pieces, false, arch);

	for (unsigned i = 0; i < pieces->len; i++) {
		if (object.bytes && (alone || !has_relocations(&object, i)))
			take_code(pieces->pdata[i], &object, i);
		else if (alone && object.endless)
			refuse_length(pieces->pdata[i], true);
		else if (alone)
			explain_failure(pieces->pdata[i], &object, arch);
	}
	free_object(&object);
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
