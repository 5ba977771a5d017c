/* One table of four levels and 4 KiB pages serves every CPU, at EL1 and EL0. */
#include "kernel/arm64/memory.h"

#include "kernel/arm64/firmware.h"
#include "kernel/arm64/trap.h"
#include "kernel/guard.h"
#include "kernel/image.h"
#include "lib/memory.h"

#define ENTRIES 512
#define PAGE_BITS 12
#define TOP_LEVEL_SHIFT 39
#define ADDRESS_BITS 0xfffffffff000ULL

#define TABLE 0x3ULL
#define PAGE 0x703ULL /* valid, inner shareable and accessed */
#define DEVICE_ATTRIBUTES BIT(2)
#define AP_EL0 BIT(6)
#define AP_READ_ONLY BIT(7)
#define PXN_UXN (BIT(53) | BIT(54))

/* EL1 never executes what EL0 may write, so new code needs a kind of its own. */
#define PAGE_TEXT (PAGE | AP_EL0 | AP_READ_ONLY)
#define PAGE_DATA (PAGE | AP_EL0 | PXN_UXN)
#define PAGE_NEW_CODE PAGE
#define PAGE_DEVICE (PAGE | DEVICE_ATTRIBUTES | PXN_UXN)

/* Tables come in batches. The first must last until memory is known, and the reserve serves to map the next batch. */
#define TABLE_BATCH 48
#define TABLE_RESERVE 8

typedef u64 page_table[ENTRIES];

/* The first is the top level. */
page_table page_tables[TABLE_BATCH] __attribute__((aligned(PAGE_SIZE)));
u8 boot_stacks[STACK_SIZE + TRAP_STACK_SIZE] __attribute__((aligned(PAGE_SIZE)));

static page_table *spare = page_tables + 1;
static unsigned spare_count = TABLE_BATCH - 1;

/* NULL if the tables have run out. */
static u64 *entry_for(uintptr_t address)
{
	u64 *table = page_tables[0];

	for (unsigned shift = TOP_LEVEL_SHIFT; shift > PAGE_BITS; shift -= 9) {
		u64 *entry = &table[(address >> shift) % ENTRIES];

		if (!*entry && !spare_count)
			return NULL;
		if (!*entry) {
			spare_count--;
			*entry = (uintptr_t)spare++ | TABLE;
		}
		table = (u64 *)(*entry & ADDRESS_BITS);
	}
	return &table[(address >> PAGE_BITS) % ENTRIES];
}

/* A page that is mapped already stays as it is. */
static bool map_page(uintptr_t address, u64 value)
{
	u64 *entry = entry_for(address);

	if (entry && !*entry)
		*entry = value;
	return entry;
}

static void publish_tables(void)
{
	__asm__ volatile("dsb ishst; isb" ::: "memory");
}

/* A tree may fail to list what earlier boot stages keep. That mostly lies below the kernel, so we look above first. */
static u64 take_pages(size_t size)
{
	u64 address = ranges_take_pages(&firmware.usable, size, (uintptr_t)image_end, STACK_SLOTS);

	return address ? address : ranges_take_pages(&firmware.usable, size, NULL_ZONE_SIZE, STACK_SLOTS);
}

static void replenish_tables(void)
{
	u64 batch = spare_count < TABLE_RESERVE ? take_pages(sizeof(page_tables)) : 0;

	if (!batch)
		return;
	for (u64 page = batch; page < batch + sizeof(page_tables); page += PAGE_SIZE)
		if (!map_page(page, page | PAGE_DATA))
			return;
	publish_tables();
	spare = memset((void *)batch, 0, sizeof(page_tables));
	spare_count = TABLE_BATCH;
	publish_tables();
}

static bool map_at(uintptr_t address, u64 physical, u64 size, u64 kind)
{
	bool mapped = physical < STACK_SLOTS && size <= STACK_SLOTS - physical;

	for (u64 page = physical & ADDRESS_BITS; mapped && page < physical + size; page += PAGE_SIZE) {
		replenish_tables();
		mapped = map_page(address - physical + page, page | kind);
	}
	publish_tables();
	return mapped;
}

void *memory_map(u64 address, u64 size)
{
	return address && map_at(address, address, size, PAGE_DATA) ? (void *)address : NULL;
}

uintptr_t memory_map_device(u64 address, u64 size)
{
	return address && map_at(address, address, size, PAGE_DEVICE) ? address : 0;
}

uintptr_t memory_map_stacks(void *stacks)
{
	static uintptr_t top = STACK_SLOTS;

	top += STACK_SLOT_SIZE;
	bool mapped = map_at(top - STACK_SLOT_SIZE / 2 - STACK_SIZE, (uintptr_t)stacks, STACK_SIZE, PAGE_DATA) &&
		      map_at(top - TRAP_STACK_SIZE, (uintptr_t)stacks + STACK_SIZE, TRAP_STACK_SIZE, PAGE_DATA);

	return mapped ? top : 0;
}

struct cpu_block *memory_map_image(void)
{
	uintptr_t start = (uintptr_t)image_start;

	map_at(start, start, (uintptr_t)image_data - start, PAGE_TEXT);
	map_at(start, start, (uintptr_t)image_end - start, PAGE_DATA);
	cpu_blocks[0].stacks = memory_map_stacks(boot_stacks);
	return cpu_blocks;
}

void *memory_take(size_t size)
{
	void *block = memory_map(take_pages(size), size);

	return block ? memset(block, 0, size) : NULL;
}

/* Only permissions change, or the entry goes, so this needs no break-before-make. */
static void change_page(uintptr_t page, u64 value)
{
	u64 *entry = entry_for(page);

	if (!entry || *entry == value)
		return;
	*entry = value;
	__asm__ volatile("dsb ishst; tlbi vaale1is, %0; dsb ish; isb" : : "r"(page >> PAGE_BITS) : "memory");
}

void memory_unmap_page(void *page)
{
	change_page((uintptr_t)page, 0);
}

/* Cores of one machine may differ in their line sizes, but none has lines shorter than this. */
#define LEAST_LINE 32

void memory_make_code(void *code, size_t size)
{
	uintptr_t start = (uintptr_t)code, end = start + size;

	for (uintptr_t page = start & ADDRESS_BITS; page < end; page += PAGE_SIZE)
		change_page(page, page | PAGE_NEW_CODE);
	for (uintptr_t line = start & ~(uintptr_t)(LEAST_LINE - 1); line < end; line += LEAST_LINE)
		__asm__ volatile("dc cvau, %0" : : "r"(line) : "memory");
	__asm__ volatile("dsb ish; ic ialluis; dsb ish; isb" ::: "memory");
}
