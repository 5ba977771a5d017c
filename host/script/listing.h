/*
 * The assembler's source for one or more asm() texts. Each has a section of its own, and a second one in which the
 * assembler notes where its statements start.
 */
#pragma once

#include "host/support/strings.h"
#include "lib/arch.h"

struct statement {
	u32 start, length;	 /* in the text, without its labels */
	u32 count_at, count_end; /* of a .rept, or of a .fill or its like: where its count is */
	u32 written;		 /* where it starts in the source */
	unsigned depth;		 /* how many .rept blocks it is in */
	bool starts_block, ends_block, noted;
};

struct listing {
	const char *text;
	GArray *statements;
	GHashTable *labels; /* those with names */
	bool repeats;
};

/* A note is two 64-bit words: an offset in the code, and a statement's index, or after the last one their count. */
#define NOTE_SIZE 16
/* The number of the text follows each. */
#define CODE_SECTION ".text."
#define NOTES_SECTION ".notes."

enum listing_form {
	LISTING_TOP,	 /* notes only the statements outside any .rept */
	LISTING_WHOLE,	 /* notes each pass of each statement */
	LISTING_ONE_PASS /* runs each .rept and .fill once; a second note has its count in place of an index */
};

/* It lasts as long as the program, and so must the text. */
struct listing listing_of(const char *text);
/* Whether it leaves nothing behind that could change the meaning of a later text in the same source. */
bool listing_can_share(const struct listing *listing);
/* With `shared`, the number is added to the names of its labels too. */
void listing_write(GString *source, struct listing *listing, unsigned number, enum listing_form form, bool shared,
		   const struct arch *arch);
/* From a place in the source that was written last, and not shared, to that in the text. */
u32 listing_place(const struct listing *listing, size_t offset);
