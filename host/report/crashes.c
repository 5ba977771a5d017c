#include "host/report/crashes.h"

#include <jansson.h>
#include <string.h>

#include "host/support/elf_file.h"
#include "host/support/files.h"
#include "host/support/process.h"
#include "lib/arch.h"
#include "lib/text.h"

#define SYMBOLIZER "llvm-symbolizer"
#define SYMBOLIZER_SECONDS 30
/* Each starts a program, and a log may hold any number. */
#define LOOKUPS_MAX 32
/* In a build ID's note, three words and the name "GNU" come before the ID. */
#define NOTE_HEADER 16

/* Whether this file is the crash's image and has code at its address. If so, gives the address as it was linked. */
static bool holds_crash(const char *path, const struct crash *crash, u64 *linked)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
	g_autoptr(GString) id = g_string_new(NULL);

	if (!file)
		return false;

	g_autoptr(GHashTable) sections =
		elf_sections((const u8 *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
	const struct section *note = g_hash_table_lookup(sections, ".note.gnu.build-id");
	const struct section *text = g_hash_table_lookup(sections, ".text");

	for (size_t i = NOTE_HEADER; note && i < note->size; i++)
		g_string_append_printf(id, "%02x", note->bytes[i]);
	if (!id->len || strcmp(id->str, crash->image) != 0 || !text)
		return false;
	/* An image starts with its code, and POWER's is loaded anywhere. */
	*linked = text->address + crash->address - crash->base;
	return crash->address - crash->base < text->size;
}

static char *find_image(const struct crash *crash, u64 *linked)
{
	const char *own = shipped_path_if_any(architectures[0].image);
	g_autofree char *folder = own ? g_path_get_dirname(own) : NULL;
	g_autoptr(GDir) entries = folder ? g_dir_open(folder, 0, NULL) : NULL;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_has_suffix(name, ".elf") && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
		    holds_crash(path, crash, linked))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static void add_frame(GPtrArray *frames, json_t *frame)
{
	const char *function, *file;
	int line;

	if (json_unpack(frame, "{s:s, s:s, s:i}", "FunctionName", &function, "FileName", &file, "Line", &line) ||
	    !*function)
		return;
	while (text_after(file, "./"))
		file += strlen("./");
	/* The project's own sources are named from its root. The folder of any other is the user's business. */
	if (*file == '/' || strstr(file, "../"))
		file = strrchr(file, '/') + 1;
	if (line)
		strings_addf(frames, "%s (%s:%d)", function, file, line);
	else
		strings_add(frames, function);
}

/* "FUNCTION (FILE:LINE)" and those that it is inlined in, or an empty text. */
static char *locate(const struct crash *crash)
{
	u64 linked = 0;
	g_autofree char *image = find_image(crash, &linked), *address = g_strdup_printf("%#llx", linked);
	g_autofree char *printed = NULL;
	g_autoptr(GPtrArray) frames = strings_new();
	/* With that variable, it would ask a server about an image that has been stripped. */
	char *const argv[] = {"env",   "-u",  "DEBUGINFOD_URLS", SYMBOLIZER, "--output-style=JSON",
			      "--obj", image, address,		 NULL};

	if (image && program_exists(SYMBOLIZER) && !process_run(argv, SYMBOLIZER_SECONDS, &printed)) {
		/* Warnings may come before the answer. */
		const char *start = strstr(printed, "[{");
		json_t *answer = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL, *frame;
		size_t i;

		json_array_foreach(json_object_get(json_array_get(answer, 0), "Symbol"), i, frame)
			add_frame(frames, frame);
		json_decref(answer);
	}
	return strings_join(frames, ", inlined in ");
}

/* The boots of a series may all crash in one place. */
static bool is_repeat(const struct run *run, const struct crash *crash)
{
	for (const struct crash *other = run->crashes.items; other < crash; other++)
		if (other->address == crash->address && other->cpu == crash->cpu &&
		    !strcmp(other->experiment, crash->experiment))
			return true;
	return false;
}

void run_locate_crashes(struct run *run)
{
	for (size_t i = 0; i < MIN(run->crashes.count, LOOKUPS_MAX); i++) {
		const struct crash *crash = &run->crashes.items[i];
		g_autofree char *found = is_repeat(run, crash) ? NULL : locate(crash);

		if (!found || !*found)
			continue;

		struct experiment *experiment = run_find(run, crash->experiment, crash->cpu);
		/* The address is repeated, since the reason may tell of another crash. */
		const char *sentence =
			arena_print(&run->arena, "%#llx is in %s", crash->address, arena_printable(&run->arena, found));

		if (experiment)
			experiment->reason = arena_join(&run->arena, experiment->reason, "; ", sentence);
		else
			run_say(run, &run->notes, "%s.", sentence);
	}
}
