/* The architectures, one row each. */
#pragma once

#include "lib/types.h"

struct arch {
	const char *name; /* as logs and scripts have it */
	const char *image;
	const char *boot_image;	   /* what QEMU takes in its place, or NULL */
	const char *efi_image;	   /* or NULL */
	const char *efi_boot_file; /* its name on removable media */
	const char *clang_target;
	/* It stands in one line before the text of an asm(), so clang's line numbers are off by one. */
	const char *asm_prologue;
	bool intel_syntax;
	bool compiled_for; /* this very code was compiled for it */
	bool multiboot;	   /* GRUB on a PC can load the image */
	const char *qemu, *qemu_package;
	const char *ending; /* the value of end= that makes QEMU exit */
};

/* A NULL name ends the array. */
extern const struct arch architectures[];

/* NULL if there is none of that name. */
const struct arch *arch_find(const char *name);
/* A kernel's own row. */
const struct arch *arch_compiled_for(void);
/* In a set of architectures, bit i stands for architectures[i]. */
u8 all_arches(void);
