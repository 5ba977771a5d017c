/* On a PC the application is a Multiboot 2 loader. It copies the kernel to its address only after the boot services. */
#pragma once

#include "boot/efi/loader.h"
#include "boot/x86/multiboot2.h"

/* These make the information for the kernel. A tag is zeroed, but for its type and size. */
void *tags_add(enum tag_type type, size_t size);
void tags_add_text(enum tag_type type, const char *text);
void *tags_finish(void);

/* Tables that map the first 4 GiB and enter_kernel() to themselves, or NULL. */
void *paging_build(void);

struct kernel_entry {
	u64 page_table, information;
	u64 from, to, size, zeroed;
	u32 entry;
};

_Noreturn void enter_kernel(const struct kernel_entry *entry);
extern const char enter_kernel_end[];
