/* Turns .pmu files and the --count and --time shortcuts into one validated boot module. */
#pragma once

#include <stdio.h>

#include "host/target/target.h"
#include "lib/script/program.h"

/* Where the scripts will run. What is not known, as for boot media, is NULL. */
struct script_target {
	const char *model;		  /* the simulator's: "intel" */
	const char *arch;		  /* as lib/arch.c names it */
	const char *pmu;		  /* as the log names it: "intel-arch" */
	bool on_host;			  /* the PMU is this machine's own, through KVM */
	const struct dump_identity *real; /* the processor of --cpuid */
	u8 other_arches;		  /* of further kernels on the same medium */
};

static inline struct script_target script_target_of(const struct target *target)
{
	return (struct script_target){
		target->model, target->arch->name, target->pmu, target->platform->uses_kvm, target->real, 0};
}

struct script_shortcuts {
	const char *count;     /* --count EVENT,... */
	const char *code;      /* --asm CODE */
	const char *init;      /* --init CODE */
	GPtrArray *parameters; /* --param NAME=V,V,...; never NULL */
	u64 unroll;	       /* --unroll N, or 0 */
	bool time;	       /* --time */
	bool user;	       /* --user: in ring 3 */
};

/* Rows for a table of struct argument. */
/* clang-format off */
#define SHORTCUT_ARGUMENTS(shortcuts) \
	{"--asm", .text = &(shortcuts)->code, .once = true}, \
	{"--count", .text = &(shortcuts)->count, .once = true}, \
	{"--time", .flag = &(shortcuts)->time}, \
	{"--user", .flag = &(shortcuts)->user}, \
	{"--init", .text = &(shortcuts)->init, .once = true}, \
	{"--unroll", .number = &(shortcuts)->unroll, .least = 1, .most = SCRIPT_MAX_CODE_BYTES}, \
	{"--param", .each = (shortcuts)->parameters}

#define SHORTCUT_HELP \
	"  --asm CODE       assembly for --count or --time to measure\n" \
	"  --count EVENTS   count these events over the code: a list between commas, or @FILE with one a line\n" \
	"  --time           time the code\n" \
	"  --user           run the code in ring 3\n" \
	"  --init CODE      run this before each measured run; its registers reach the code\n" \
	"  --unroll N       measure 2N copies against N (default: up to 1000, by the code's size and time)\n" \
	"  --param N=V,...  measure the code with {N} replaced by each value; several make a grid\n"
/* clang-format on */

struct script_bundle {
	GString *module; /* a multiboot module, an initrd, or a .pmu file beside the EFI image; NULL while empty */
	GPtrArray *experiments; /* as the log and run= name them: "script.NAME" */
};

#define script_bundle_new() ((struct script_bundle){.experiments = strings_new()})

/* Whether a command-line word names a script rather than a glob. */
bool script_is_path(const char *word);

/* These explain a mistake on standard error and return false: exit status 2. */
bool script_bundle_add_file(struct script_bundle *bundle, const struct script_target *target, const char *path);
bool script_bundle_add_text(struct script_bundle *bundle, const struct script_target *target, const char *name,
			    const char *text, size_t size);
/* Adds nothing if no shortcut is set, and refuses those that make no sense together. */
bool script_bundle_add_shortcuts(struct script_bundle *bundle, const struct script_target *target,
				 const struct script_shortcuts *shortcuts);

void script_bundle_free(struct script_bundle *bundle);

/* Prints "NAME  description" for each event that libpfm4 knows on the target's PMU, or a line that says why not. */
void script_list_events(FILE *out, const struct script_target *target);
