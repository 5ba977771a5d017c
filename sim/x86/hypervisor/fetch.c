#include "sim/x86/hypervisor/fetch.h"

#include "lib/memory.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/memory_map.h"

#define ENTRY_PRESENT BIT(0)
#define UNMAPPED (~0ULL)

/* Where a physical address of the guest's is in QEMU's memory. Only a nested guest's tables move anything. */
static u64 translate_nested(const struct vmcb *vmcb, u64 address)
{
	u64 table = vmcb->nested_cr3;

	if (table == memory_map_root())
		return address;
	for (unsigned shift = PAGE_BITS + 3 * INDEX_BITS; table < ADDRESS_LIMIT; shift -= INDEX_BITS) {
		u64 entry = ((u64 *)physical(table))[address >> shift & low_bits(INDEX_BITS)];

		if (!(entry & ENTRY_PRESENT))
			break;
		table = entry & ENTRY_FRAME;
		if (shift == PAGE_BITS || entry & ENTRY_LARGE)
			return (table & ~low_bits(shift)) | (address & low_bits(shift));
	}
	return UNMAPPED;
}

u64 guest_physical(const struct vmcb *vmcb, u64 address)
{
	bool wide = vmcb->cr4 & CR4_PAE;
	bool large_pages = vmcb->cr4 & (CR4_PAE | CR4_PSE);
	unsigned index_bits = wide ? INDEX_BITS : 10;
	unsigned levels = vmcb->efer & EFER_LMA ? 4 : wide ? 3 : 2;
	u64 table = vmcb->cr3 & (levels == 3 ? ~0x1fULL : ENTRY_FRAME);

	if (!(vmcb->cr0 & CR0_PG))
		return translate_nested(vmcb, address);
	while ((table = translate_nested(vmcb, table)) < ADDRESS_LIMIT) {
		unsigned shift = PAGE_BITS + --levels * index_bits;
		u64 index = address >> shift & low_bits(index_bits);
		u64 entry = wide ? ((u64 *)physical(table))[index] : ((u32 *)physical(table))[index];

		if (!(entry & ENTRY_PRESENT))
			break;
		table = entry & ENTRY_FRAME;
		if (!levels || (large_pages && entry & ENTRY_LARGE))
			return translate_nested(vmcb, (table & ~low_bits(shift)) | (address & low_bits(shift)));
	}
	return UNMAPPED;
}

bool in_64_bit_code(const struct vmcb *vmcb)
{
	return vmcb->efer & EFER_LMA && vmcb->cs.attributes & SEGMENT_LONG;
}

size_t copy_linear(const struct vmcb *vmcb, u64 address, void *bytes, size_t size, bool store)
{
	size_t done = 0;

	for (u64 at;
	     done < size && (at = guest_physical(vmcb, address + done)) < ADDRESS_LIMIT && !is_hypervisor_memory(at);) {
		size_t part = MIN(size - done, PAGE_SIZE - at % PAGE_SIZE);
		void *ours = (u8 *)bytes + done;

		memcpy(store ? physical(at) : ours, store ? ours : physical(at), part);
		done += part;
	}
	return done;
}

u64 instruction_address(const struct vmcb *vmcb)
{
	return in_64_bit_code(vmcb) ? vmcb->rip : (u32)(vmcb->cs.base + vmcb->rip);
}

const u8 *instruction_bytes(const struct vmcb *vmcb)
{
	u64 at = guest_physical(vmcb, instruction_address(vmcb));

	return at < ADDRESS_LIMIT && at % PAGE_SIZE + INSTRUCTION_MAX_SIZE <= PAGE_SIZE ? physical(at) : NULL;
}

const u8 *fetch_bytes(const struct vmcb *vmcb, u8 room[INSTRUCTION_MAX_SIZE])
{
	const u8 *whole = instruction_bytes(vmcb);

	if (!whole)
		copy_linear(vmcb, instruction_address(vmcb), memset(room, 0, INSTRUCTION_MAX_SIZE),
			    INSTRUCTION_MAX_SIZE, false);
	return whole ? whole : room;
}

struct instruction fetch_instruction(const struct vmcb *vmcb)
{
	u8 room[INSTRUCTION_MAX_SIZE];

	return instruction_decode(fetch_bytes(vmcb, room), INSTRUCTION_MAX_SIZE, in_64_bit_code(vmcb));
}
