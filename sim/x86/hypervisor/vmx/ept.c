/*
 * Extended page tables. Their bits are not those of QEMU's nested tables, so each entry that the guest needs is copied
 * to a shadow, which acts as its TLB. All CPUs share one.
 */
#include "lib/memory.h"
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define TOP_SHIFT (PAGE_BITS + 3 * INDEX_BITS)
#define LEVELS 4
/* With small pages these map 56 MiB. When they run out, the shadow starts afresh. */
#define SHADOW_TABLES 32

#define EPT_READ BIT(0)
#define EPT_WRITE BIT(1)
#define EPT_EXECUTE BIT(2)
#define EPT_RIGHTS (EPT_READ | EPT_WRITE | EPT_EXECUTE)
#define ENTRY_NO_EXECUTE BIT(63)

#define FAULT_IN_GUEST_TABLES BIT(33)
#define VIOLATION_RIGHTS_SHIFT 3
#define VIOLATION_OF_LINEAR_ACCESS BIT(7)
#define VIOLATION_AFTER_TRANSLATION BIT(8)

struct mapping {
	u64 frame, rights;
	unsigned shift; /* of the page's size */
	bool misconfigured;
};

static u64 tables[SHADOW_TABLES][ENTRIES] PAGE_ALIGNED;
static unsigned tables_used = 1;
static u64 shadowed; /* an EPT pointer */

u64 ept_shadow_root(void)
{
	return address_of(tables[0]);
}

void ept_invalidate(void)
{
	memset(tables[0], 0, sizeof(tables[0]));
	tables_used = 1;
}

void vmx_load_ept(const struct vcpu *vcpu)
{
	const struct vmcs *vmcs = vcpu->nested.vmx.current;

	if (has_ept(vmcs) && vmcs->ept_pointer != shadowed) {
		shadowed = vmcs->ept_pointer;
		ept_invalidate();
	}
}

static struct mapping look_up(u64 address)
{
	struct mapping mapping = {.frame = shadowed & ENTRY_FRAME, .rights = EPT_RIGHTS, .shift = TOP_SHIFT};

	for (;; mapping.shift -= INDEX_BITS) {
		const u64 *table = physical(nested_page(mapping.frame, "extended page tables"));
		u64 entry = table[(address >> mapping.shift) % ENTRIES];

		mapping.frame = entry & ENTRY_FRAME;
		mapping.rights &= entry;
		/* KVM marks a device's pages so. */
		mapping.misconfigured = entry & EPT_RIGHTS && !(entry & EPT_READ);
		if (!(entry & EPT_READ) || entry & ENTRY_LARGE || mapping.shift == PAGE_BITS)
			return mapping;
	}
}

static void add_to_shadow(u64 address, const struct mapping *mapping)
{
	u64 *table = tables[0];

	if (tables_used + LEVELS - 1 > SHADOW_TABLES)
		ept_invalidate();
	for (unsigned shift = TOP_SHIFT; shift > mapping->shift; shift -= INDEX_BITS) {
		u64 *entry = &table[(address >> shift) % ENTRIES];

		if (!*entry || *entry & ENTRY_LARGE)
			*entry = address_of(memset(tables[tables_used++], 0, sizeof(tables[0]))) | PAGE_WRITABLE;
		table = physical(*entry & ENTRY_FRAME);
	}
	nested_page(mapping->frame + (address & low_bits(mapping->shift)), "its own guest's memory");
	table[(address >> mapping->shift) % ENTRIES] =
		mapping->frame | (mapping->rights & EPT_WRITE ? PAGE_WRITABLE : PAGE_READABLE) |
		(mapping->rights & EPT_EXECUTE ? 0 : ENTRY_NO_EXECUTE) | (mapping->shift > PAGE_BITS ? ENTRY_LARGE : 0);
}

void handle_ept_fault(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	u64 fault = vmcb->exit_info_1, address = vmcb->exit_info_2;
	u64 access = fault & FAULT_WRITE ? EPT_WRITE : fault & FAULT_FETCH ? EPT_EXECUTE : EPT_READ;
	struct mapping mapping = look_up(address);

	if (!mapping.misconfigured && mapping.rights & access) {
		add_to_shadow(address, &mapping);
		vmcb->inject = event_to_repeat(vmcb);
		vmcb->inject_error = vmcb->cut_short_error;
		return;
	}
	vcpu->nested.vmx.current->physical_address = address;
	if (mapping.misconfigured)
		vmx_exit(vcpu, REASON_EPT_MISCONFIGURATION, 0, 0);
	else
		vmx_exit(vcpu, REASON_EPT_VIOLATION,
			 access | mapping.rights << VIOLATION_RIGHTS_SHIFT | VIOLATION_OF_LINEAR_ACCESS |
				 (fault & FAULT_IN_GUEST_TABLES ? 0 : VIOLATION_AFTER_TRANSLATION),
			 0);
}
