/* Assembles the text of an asm() with clang. */
#pragma once

#include "host/support/strings.h"
#include "lib/script/program.h"

struct machine_code {
	const char *bytes; /* a `code` link of lib/script/module.h, which lasts as long as the program */
	size_t size;
	size_t code_size; /* of the machine code in it */
	bool endless;	  /* it was refused for work that would be as long on any architecture */
};

/* A mistake's offset is within `text`. */
bool script_assemble(const char *text, const struct arch *arch, struct machine_code *code,
		     struct script_mistake *mistake);
/* Starts clang once for all of these texts, so that script_assemble() need not start it for each. */
void script_assemble_together(GPtrArray *texts, const struct arch *arch);
