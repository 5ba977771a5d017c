/* The PMU's interrupt, through the local APIC's LVTPC entry. */
#include "kernel/cpu.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/minimal_pmi.h"
#include "kernel/x86/quick.h"
#include "kernel/x86/tables.h"
#include "kernel/x86/trap.h"

#define LAST_LVT_WITH_PMI 4

_Static_assert(offsetof(struct minimal_pmi, left) == MINIMAL_LEFT &&
		       offsetof(struct minimal_pmi, budget) == MINIMAL_BUDGET &&
		       sizeof(struct minimal_slot) == MINIMAL_SLOT_SIZE && MINIMAL_SLOTS == MINIMAL_WRITES_MAX + 1,
	       "minimal_pmi.S knows this layout");

const bool pmi_is_nmi = true;
const bool pmi_has_mask = true;

volatile struct minimal_pmi minimal_pmi;
struct minimal_slot minimal_slots[MINIMAL_SLOTS];
uintptr_t minimal_first;
volatile u32 *minimal_unmask_at;

const u32 pmi_lvt_values[] = {[PMI_USUAL] = APIC_DM_NMI, [PMI_VECTOR] = VECTOR_PMI};
volatile u32 *pmi_lvt;
pmi_handler *volatile pmi_handlers[CPUS_MAX];

static struct attachment {
	enum pmi_delivery delivery;
	bool minimal;
	bool examined, has_entry;
} attachments[CPUS_MAX];

const char *pmi_obstacle(enum pmi_delivery delivery)
{
	struct attachment *here = &attachments[cpu_index()];

	(void)delivery;
	if (apic_obstacle())
		return apic_obstacle();
	if (!here->examined) {
		here->has_entry = bit_field(apic_read(APIC_VERSION), 23, 16) >= LAST_LVT_WITH_PMI;
		here->examined = true;
	}
	return here->has_entry ? NULL : "the local APIC has no entry for the PMU's interrupt";
}

bool pmi_masked(void)
{
	return apic_read(APIC_LVTPC) & APIC_LVT_MASKED;
}

void pmi_unmask(void)
{
	apic_write(APIC_LVTPC, pmi_lvt_values[attachments[task_index()].delivery]);
}

struct unmask_store pmi_unmask_store(void)
{
	return (struct unmask_store){apic_address(APIC_LVTPC), APIC_DM_NMI};
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	pmi_lvt = apic_address(APIC_LVTPC);
	attachments[cpu_index()].delivery = delivery;
	pmi_handlers[cpu_index()] = handler;
	if (!pmi_obstacle(delivery))
		pmi_unmask();
}

void pmi_detach(void)
{
	struct attachment *here = &attachments[cpu_index()];

	if (here->minimal)
		tables_set_nmi_entry(NULL);
	here->minimal = false;
	pmi_handlers[cpu_index()] = NULL;
	if (!pmi_obstacle(PMI_USUAL))
		apic_write(APIC_LVTPC, APIC_LVT_MASKED | APIC_DM_NMI);
}

bool pmi_post(void)
{
	if (apic_obstacle())
		return false;
	apic_send(apic_id(), APIC_DM_NMI);
	return true;
}

void pmi_attach_minimal(const struct register_list *rearm, bool unmask)
{
	static u32 nowhere;
	volatile u32 *lvt = unmask ? apic_address(APIC_LVTPC) : &nowhere;
	unsigned slot = MINIMAL_SLOTS;

	if (rearm->count > MINIMAL_WRITES_MAX)
		__builtin_trap();
	if (!lvt)
		minimal_slots[--slot] = (struct minimal_slot){apic_msr(APIC_LVTPC), APIC_DM_NMI, 0};
	for (unsigned i = rearm->count; i-- > 0;) {
		const struct register_write *write = &rearm->writes[i];

		minimal_slots[--slot] =
			(struct minimal_slot){write->number, (u32)write->value, (u32)(write->value >> 32)};
	}
	minimal_first = minimal_slot_code[slot];
	minimal_unmask_at = lvt ? lvt : &nowhere;
	attachments[cpu_index()].minimal = true;
	tables_set_nmi_entry(minimal_entry);
}
