#include "host/script/object.h"

#include <elf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/support/cleanup.h"
#include "host/support/files.h"
#include "host/support/process.h"
#include "version.h"

#define PATIENCE_SECONDS 120
/*
 * A million instructions take clang a fraction of these 10 CPU-seconds. The file size is in blocks of 512 bytes. ccache
 * would hide the signal by which a limit shows.
 */
#define LIMITS "ulimit -t 10; ulimit -f 32768; ulimit -c 0; export CCACHE_DISABLE=1; "
#define COMMAND_LINE LIMITS "exec \"$@\" -w -fno-color-diagnostics -fno-crash-diagnostics -c"
#define OBJECT_LIMIT ((size_t)16 << 20)
#define SOURCE_NAME "snippet.s"

/* The clang that built barepmu may be the only one here, or be absent where barepmu was installed. */
const char *object_assembler(void)
{
	static const char *found;

	if (!found)
		found = program_exists(BAREPMU_CLANG) ? BAREPMU_CLANG : program_exists("clang") ? "clang" : NULL;
	return found;
}

struct object object_make(const GString *source, const struct arch *arch)
{
	const char *input = temp_path(SOURCE_NAME), *output = temp_path("snippet.o"), *line = COMMAND_LINE;
	g_autofree char *target = g_strdup_printf("--target=%s", arch->clang_target);
	const char *const command[] = {"sh", "-c", line, "sh", object_assembler(), target, input, "-o", output, NULL};
	struct object object = {0};
	size_t size;

	if (!write_file(input, source->str, source->len))
		return object;

	int status = process_run((char *const *)command, PATIENCE_SECONDS, &object.printed);

	object.endless = status == 128 + SIGKILL || status == 128 + SIGXCPU || status == 128 + SIGXFSZ;
	if (!status && (object.bytes = read_file(output, OBJECT_LIMIT, &size)))
		object.sections = elf_sections((const u8 *)object.bytes, size);
	return object;
}

void object_free(struct object *object)
{
	g_clear_pointer(&object->sections, g_hash_table_unref);
	g_free(object->bytes);
	g_free(object->printed);
}

static size_t offset_of_place(const char *text, unsigned long line, unsigned long column)
{
	size_t at = 0;

	for (; line > 1 && text[at]; at++)
		line -= text[at] == '\n';
	return at + MIN(column ? column - 1 : 0, strcspn(text + at, "\n"));
}

const char *object_error(const struct object *object, const char *source, size_t *offset)
{
	const char *printed = object->printed && *object->printed ? object->printed : "clang did not run to its end";
	const char *error = strstr(printed, "error: "), *place = strstr(printed, SOURCE_NAME ":");

	*offset = 0;
	if (place && place < error) {
		char *rest;
		unsigned long line = strtoul(place + strlen(SOURCE_NAME ":"), &rest, 10);

		*offset = offset_of_place(source, line, *rest ? strtoul(rest + 1, NULL, 10) : 0);
	}
	return error ? error + strlen("error: ") : printed;
}

static const struct section *section_of(const struct object *object, const char *prefix, unsigned number)
{
	g_autofree char *name = g_strdup_printf("%s%u", prefix, number);

	return object->sections ? g_hash_table_lookup(object->sections, name) : NULL;
}

const struct section *object_code(const struct object *object, unsigned number)
{
	return section_of(object, CODE_SECTION, number);
}

bool object_has_relocations(const struct object *object, unsigned number)
{
	return section_of(object, ".rela" CODE_SECTION, number) || section_of(object, ".rel" CODE_SECTION, number);
}

struct notes object_notes(const struct object *object, unsigned number)
{
	const struct section *section = section_of(object, NOTES_SECTION, number);

	if (!section)
		return (struct notes){0};
	return (struct notes){section->bytes, section->size / NOTE_SIZE, object->bytes[EI_DATA] == ELFDATA2MSB};
}

static u64 word_of(const struct notes *notes, size_t index)
{
	u64 word;

	memcpy(&word, notes->bytes + index * sizeof(word), sizeof(word));
	return notes->big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

u64 note_offset(const struct notes *notes, size_t note)
{
	return word_of(notes, 2 * note);
}

u64 note_index(const struct notes *notes, size_t note)
{
	return word_of(notes, 2 * note + 1);
}
