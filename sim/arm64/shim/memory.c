/*
 * Stage 2 maps each address to itself, in large pages. There is a table for each fence, which FEAT_XNX makes possible:
 * no trap shows an ERET or an exception from EL0, but the first fetch after it aborts.
 */
#include "sim/arm64/shim/shim.h"

#define BLOCK_SHIFT 21
#define BLOCKS 2048
#define PCI_WINDOW 0x10000000
#define PCI_CONFIGURATION 0x3f000000

/* A block of normal memory that may be read, with its access flag set. */
#define READABLE_BLOCK 0x77d
#define WRITABLE 0x80
#define XN_SHIFT 53

/* 32 bits of address, with 4 KiB granules, and a walk that starts in four concatenated tables of level 2. */
#define VTCR (BIT(31) | 32)
#define VMID_SHIFT 48

#define ABORT_DESCRIBED BIT(24)
#define ABORT_WRITES BIT(6)

static u64 tables[FENCE_NONE + 1][BLOCKS] __attribute__((aligned(BLOCKS * sizeof(u64))));

/* QEMU pauses for a migration at a write to pvpanic-pci. Made by the shim, that write leaves no run half counted. */
static bool is_forwarded(u64 address)
{
	return address >> BLOCK_SHIFT == GIC_DISTRIBUTOR >> BLOCK_SHIFT ||
	       (address >= PCI_WINDOW && address < PCI_CONFIGURATION);
}

void memory_map(void)
{
	static const u64 never_executes[] = {[FENCE_EL0] = 1, [FENCE_EL1] = 3, [FENCE_NONE] = 0};

	for (unsigned fence = 0; fence < ARRAY_SIZE(tables); fence++)
		for (u64 block = 0, address = 0; block < BLOCKS; address = ++block << BLOCK_SHIFT)
			tables[fence][block] = address | READABLE_BLOCK | (is_forwarded(address) ? 0 : WRITABLE) |
					       never_executes[fence] << XN_SHIFT;
}

void memory_hide_shim(void)
{
	for (unsigned fence = 0; fence < ARRAY_SIZE(tables); fence++)
		tables[fence][SHIM_BLOCK >> BLOCK_SHIFT] = 0;
	__asm__ volatile("tlbi alle1" : : : "memory");
}

/* QEMU empties its TLB when the VMID changes. */
void memory_set_fence(struct vcpu *vcpu, enum fence fence)
{
	if (fence == FENCE_NONE)
		WRITE(vtcr_el2, VTCR);
	vcpu->fence = fence;
	WRITE(vttbr_el2, (uintptr_t)tables[fence] | (u64)fence << VMID_SHIFT);
}

void memory_forward_store(struct vcpu *vcpu)
{
	const struct world *world = &vcpu->world;
	u64 address = bit_field(READ(hpfar_el2), 43, 4) << 12 | bit_field(READ(far_el2), 11, 0);
	u64 source = bit_field(world->syndrome, 20, 16);
	unsigned size = 1U << bit_field(world->syndrome, 23, 22);

	if (!is_forwarded(address) || !(world->syndrome & ABORT_WRITES))
		fail("the guest touched %#llx at %#llx, which is no memory of its own", address, world->pc);
	if (!(world->syndrome & ABORT_DESCRIBED))
		fail("the guest wrote to the device at %#llx with more than a plain store, at %#llx", address,
		     world->pc);

	u64 value = gic_censor(address, size, source == ZERO_REGISTER ? 0 : world->x[source]);

	if (size == 1)
		*(volatile u8 *)address = (u8)value;
	else if (size == 2)
		*(volatile u16 *)address = (u16)value;
	else if (size == 4)
		*(volatile u32 *)address = (u32)value;
	else
		*(volatile u64 *)address = value;
}
