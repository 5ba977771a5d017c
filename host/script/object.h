/* One run of clang over a source of host/script/listing.h, and the object file that it makes. */
#pragma once

#include "host/script/listing.h"
#include "host/support/elf_file.h"

struct object {
	char *bytes;	      /* NULL if clang failed */
	GHashTable *sections; /* likewise */
	char *printed;
	bool endless; /* clang met a limit of time or size */
};

/* What the assembler noted of one text's statements. */
struct notes {
	const u8 *bytes;
	size_t count;
	bool big_endian;
};

/* NULL if none is installed. */
const char *object_assembler(void);
struct object object_make(const GString *source, const struct arch *arch);
void object_free(struct object *object);
/* Why clang failed: the rest of a line. `offset` is set to the place in the source that it names. */
const char *object_error(const struct object *object, const char *source, size_t *offset);

/* These take a text's number in the source. The code is NULL if it has no section. */
const struct section *object_code(const struct object *object, unsigned number);
bool object_has_relocations(const struct object *object, unsigned number);
struct notes object_notes(const struct object *object, unsigned number);

u64 note_offset(const struct notes *notes, size_t note);
u64 note_index(const struct notes *notes, size_t note);
