/* The PMU's interrupt, through the local APIC's LVTPC entry. */
#include "kernel/cpu.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/minimal_pmi.h"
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

static struct attachment {
	pmi_handler *volatile handler;
	u32 entry;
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
	apic_write(APIC_LVTPC, attachments[task_index()].entry);
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	struct attachment *here = &attachments[cpu_index()];

	here->entry = delivery == PMI_VECTOR ? VECTOR_PMI : APIC_DM_NMI;
	here->handler = handler;
	if (!pmi_obstacle(delivery))
		pmi_unmask();
}

void pmi_detach(void)
{
	struct attachment *here = &attachments[cpu_index()];

	if (here->minimal)
		tables_set_nmi_entry(NULL);
	here->minimal = false;
	here->handler = NULL;
	if (!pmi_obstacle(PMI_USUAL))
		apic_write(APIC_LVTPC, APIC_LVT_MASKED | APIC_DM_NMI);
}

bool pmi_interrupt(const struct interrupted *at)
{
	pmi_handler *handler = attachments[at->cpu].handler;

	return handler && handler(at);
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
