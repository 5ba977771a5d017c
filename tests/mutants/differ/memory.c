#include "tests/mutants/differ/memory.h"

#include "sim/x86/families/pebs.h"

/* These are words of the memory. */
#define BUFFER 64
#define THRESHOLD (BUFFER + 200)
#define MAXIMUM (BUFFER + 800)

void memory_set_up(struct memory *memory)
{
	*memory = (struct memory){.words = {[DS_PEBS_INDEX] = MEMORY_ADDRESS + BUFFER * sizeof(u64),
					    [DS_PEBS_MAXIMUM] = MEMORY_ADDRESS + MAXIMUM * sizeof(u64),
					    [DS_PEBS_THRESHOLD] = MEMORY_ADDRESS + THRESHOLD * sizeof(u64)}};
	for (u64 word = DS_PEBS_RESETS; word < BUFFER; word++)
		memory->words[word] = -(100 * word);
}

static u64 *word_at(const struct sim_guest *guest, u64 address)
{
	struct memory *memory = guest->context;
	u64 offset = address - MEMORY_ADDRESS;

	return offset < sizeof(memory->words) && offset % sizeof(u64) == 0 ? &memory->words[offset / sizeof(u64)]
									   : NULL;
}

struct sim_guest memory_guest(struct memory *memory, u64 address)
{
	struct sim_guest guest = {.flags = 2, .address = address, .tsc = ~address, .word = word_at, .context = memory};

	for (unsigned i = 0; i < ARRAY_SIZE(guest.registers); i++)
		guest.registers[i] = 0x100 + i;
	for (unsigned i = 0; i < ARRAY_SIZE(guest.xmm); i++)
		guest.xmm[i] = 0x200 + i;
	return guest;
}
