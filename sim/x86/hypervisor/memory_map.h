/* What the guest sees of the first 4 GiB: everything, at its own address, but the hypervisor and the two APICs. */
#pragma once

#include "lib/types.h"

#define ADDRESS_LIMIT BIT(32)

enum page_access {
	PAGE_ABSENT = 0,
	PAGE_READABLE = 5,
	PAGE_WRITABLE = 7,
};

void memory_map_init(void);
u64 memory_map_root(void);

/* This is not part of memory_map_init(), because the self-test's guest runs in the hypervisor's memory. */
void memory_map_hide_hypervisor(void);
bool is_hypervisor_memory(u64 address);
u64 hypervisor_start(void);

/* For a page of the hypervisor or of an APIC. It takes effect at the next entry, since every exit empties the TLB. */
void memory_map_set(u64 address, u64 backing, enum page_access access);
