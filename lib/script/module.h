/*
 * A boot module is either one script as plain text, or this container, which the host writes:
 *
 *   SCRIPT_MODULE_MARK, then entries "KIND NUMBER KEY SIZE\n" + SIZE bytes + "\n", the last of the kind `end`.
 *
 * Each script is a `name` entry, a `text` entry, and its links, in which NUMBER is a text's index: `code`, whose KEY
 * is an architecture, and `event`, whose KEY is a glob for processors such as intel-arch:06_5E, and whose bytes are a
 * raw spelling. The first link that fits the machine is used.
 *
 * The bytes of a `code` link are "SIZE\n", so many bytes of machine code, and a line "OFFSET TEXT" for each statement.
 */
#pragma once

#include "lib/script/machine.h"
#include "lib/script/program.h"

#define SCRIPT_MODULE_MARK "barepmu scripts 1\n"
/* The name of the script that stands for --count and --time. Nobody has seen its lines, so no message names one. */
#define SCRIPT_COMMAND_LINE "<command line>"

struct script_module {
	const u8 *data;
	size_t size, at; /* start `at` from 0 */
	bool damaged;
};

struct script_file {
	char name[64]; /* empty for plain text */
	const u8 *text;
	size_t size;
	struct script_module links;
};

/* False at the end of the module, and where it is damaged. */
bool script_module_next(struct script_module *module, struct script_file *file);

/* Whether the key of an `event` link stands for this processor. */
bool script_key_fits(const char *key, const char *pmu, u64 family, u64 model);
/* Gives the compiled file what the host resolved and assembled for a machine with these facts. */
void script_link(struct script_program *program, const struct script_file *file, const struct script_facts *facts);

struct script_code {
	const u8 *bytes;
	size_t size;
	struct script_module statements;
};

/* Takes a `code` link apart. False if it is damaged. */
bool script_code_read(const u8 *link, size_t link_size, struct script_code *code);
/* The text of the statement that made the byte at this offset. It does not end in a NUL. */
const char *script_code_statement(const struct script_code *code, size_t offset, size_t *length);
