/* Any bytes as the options of a snippet. Form feeds part the code, the init, a file of events and each --param. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/script/event_list.h"
#include "host/script/listing.h"
#include "host/script/sweep.h"

static void list(const char *code)
{
	struct listing listing = listing_of(code);

	for (const struct arch *arch = architectures; arch->name; arch++) {
		for (enum listing_form form = LISTING_TOP; form <= LISTING_ONE_PASS; form++) {
			g_autoptr(GString) source = g_string_new(NULL);

			listing_write(source, &listing, 1, form, listing_can_share(&listing), arch);
			if (listing_place(&listing, source->len) > strlen(code))
				abort();
		}
	}
	g_array_unref(listing.statements);
	g_hash_table_unref(listing.labels);
}

static void read_events(const char *text)
{
	static int file;
	g_autoptr(GPtrArray) events = strings_new();

	file = file ? file : memfd_create("events", 0);

	g_autofree char *argument = g_strdup_printf("@/proc/self/fd/%d", file);
	g_autofree char *list = g_strconcat("cycles,", text, NULL);

	if (ftruncate(file, 0) || pwrite(file, text, strlen(text), 0) < 0)
		abort();
	event_list_read(argument, "intel-arch", events);
	event_list_read(argument, NULL, events);
	/* With a slash the list would be taken for a file's name. */
	if (!strchr(list, '/'))
		event_list_read(list, "amd", events);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *text = g_strdup_printf("%.*s\f\f", (int)size, size ? (const char *)data : "");
	g_auto(GStrv) parts = g_strsplit(text, "\f", -1);
	g_autoptr(GPtrArray) parameters = strings_new();

	for (char **part = parts + 3; *part; part++)
		if (**part)
			strings_add(parameters, *part);
	read_events(parts[2]);

	g_autoptr(GArray) points = sweep_points(parameters, parts[0], parts[1]);

	list(points ? g_array_index(points, struct point, points->len - 1).code : parts[0]);
	return 0;
}
