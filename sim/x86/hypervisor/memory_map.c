#include "sim/x86/hypervisor/memory_map.h"

#include "sim/x86/hypervisor/apic_registers.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/ioapic.h"

#define LARGE_PAGE_SIZE (ENTRIES * PAGE_SIZE)
#define SPLIT_PAGES 3

extern const char image_start[], image_end[];

static u64 root[ENTRIES] PAGE_ALIGNED;
static u64 pointers[ENTRIES] PAGE_ALIGNED;
static u64 directories[ADDRESS_LIMIT / LARGE_PAGE_SIZE] PAGE_ALIGNED;
static u64 tables[SPLIT_PAGES][ENTRIES] PAGE_ALIGNED;

void memory_map_set(u64 address, u64 backing, enum page_access access)
{
	u64 *table = physical(directories[address / LARGE_PAGE_SIZE] & ~(PAGE_SIZE - 1));

	table[address / PAGE_SIZE % ENTRIES] = backing | access;
}

void memory_map_init(void)
{
	const u64 split_pages[SPLIT_PAGES] = {hypervisor_start(), IOAPIC_ADDRESS, APIC_ADDRESS};

	root[0] = address_of(pointers) | PAGE_WRITABLE;
	for (size_t i = 0; i < ARRAY_SIZE(directories) / ENTRIES; i++)
		pointers[i] = address_of(&directories[i * ENTRIES]) | PAGE_WRITABLE;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		directories[i] = i * LARGE_PAGE_SIZE | ENTRY_LARGE | PAGE_WRITABLE;

	for (size_t i = 0; i < ARRAY_SIZE(split_pages); i++) {
		directories[split_pages[i] / LARGE_PAGE_SIZE] = address_of(tables[i]) | PAGE_WRITABLE;
		/* All of the local APIC's large page stays absent: QEMU takes a write anywhere in it for an MSI. */
		for (size_t page = 0; page < ENTRIES && split_pages[i] != APIC_ADDRESS; page++)
			tables[i][page] = (split_pages[i] + page * PAGE_SIZE) | PAGE_WRITABLE;
	}
	memory_map_set(IOAPIC_ADDRESS, 0, PAGE_ABSENT);
}

u64 memory_map_root(void)
{
	return address_of(root);
}

u64 hypervisor_start(void)
{
	return address_of(image_start);
}

bool is_hypervisor_memory(u64 address)
{
	return address >= hypervisor_start() && address < address_of(image_end);
}

void memory_map_hide_hypervisor(void)
{
	for (u64 address = hypervisor_start(); address < address_of(image_end); address += PAGE_SIZE)
		memory_map_set(address, 0, PAGE_ABSENT);
}
