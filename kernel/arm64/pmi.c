/* The PMU's interrupt: one PPI, or an SPI for each core. Its priority makes it an IRQ or a pseudo-NMI. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/gic.h"
#include "kernel/arm64/trap.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/window.h"
#include "lib/text.h"

#define MINIMAL_GPR 3
#define LOAD_LITERAL 0x58000000U

_Static_assert(offsetof(struct minimal_pmi, left) == MINIMAL_LEFT &&
		       offsetof(struct minimal_pmi, budget) == MINIMAL_BUDGET,
	       "vectors.S knows this layout");

OPTION("pmu-irq", "N,...",
       "The GIC's ID for the PMU's interrupt: a PPI, or an SPI for each CPU in the firmware's order");

extern const char vectors[], minimal_vectors[];

const bool pmi_is_nmi = true;

/* For vectors.S. */
volatile struct minimal_pmi minimal_pmi;
u32 minimal_id;
struct minimal_code {
	u32 instructions[2 * MINIMAL_WRITES_MAX + 2];
	u64 values[MINIMAL_WRITES_MAX];
} __attribute__((aligned(PAGE_SIZE))) minimal_code;

static bool read_ids(const char *text)
{
	for (unsigned place = 0;; place++, text++) {
		size_t length = text_until(text, ',');
		u64 id;

		if (!text_to_number(text, length, &id) || id != (unsigned)id || !gic_has((unsigned)id))
			return false;
		text += length;
		bool serves_all = id < GIC_FIRST_SPI;

		if (serves_all && (place || *text))
			return false;
		for (unsigned i = 0; i < firmware.cpu_count; i++) {
			if (i < place && firmware.cpus[i].pmi_id == id)
				return false;
			if (i >= place)
				firmware.cpus[i].pmi_id = i == place || serves_all ? (unsigned)id : 0;
		}
		if (!*text)
			return true;
	}
}

void pmi_read_option(void)
{
	const char *text = option_text("pmu-irq");

	if (text && !read_ids(text))
		machine_refuse(
			"pmu-irq=%s: expected one PPI (16 to 31), or for each CPU its own SPI (32 and up) of this GIC",
			text);
}

void pmi_start_here(void)
{
	struct cpu_block *here = cpu_here();

	for (unsigned i = 0; i < firmware.cpu_count; i++) {
		unsigned id = firmware.cpus[i].pmi_id;

		if (firmware.cpus[i].affinity != (here->mpidr & MPIDR_AFFINITY) || !gic_has(id))
			continue;
		if (id == firmware.timer_id || id == firmware.alarm_id) {
			machine_note("interrupt %u is a timer's, so it cannot be the PMU's on CPU %u", id, here->index);
			return;
		}
		here->pmi_id = id;
		gic_claim(id);
		/* With several CPUs, QEMU 7.2's GICv2 ignores software's request for a PPI. */
		gic_set_pending(id);
		here->pmi_can_be_posted = gic_is_pending(id);
		gic_disable(id);
	}
}

unsigned pmi_id(void)
{
	return cpu_here()->pmi_id;
}

const char *pmi_obstacle(enum pmi_delivery delivery)
{
	(void)delivery;
	if (!cpu_here()->gic_private)
		return "this CPU has no GICv2 or GICv3";
	return pmi_id() ? NULL : "the firmware names no interrupt for this CPU's PMU; the option pmu-irq can";
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	struct cpu_block *here = cpu_here();

	here->pmi_maskable = delivery == PMI_VECTOR;
	here->pmi_handler = handler;
	if (here->pmi_id)
		gic_enable(here->pmi_id, here->pmi_maskable ? PRIORITY_IRQ : PRIORITY_NMI);
}

void pmi_detach(void)
{
	struct cpu_block *here = cpu_here();

	if (here->pmi_id)
		gic_disable(here->pmi_id);
	here->pmi_handler = NULL;
	msr(vbar_el1, vectors);
	isb();
}

void pmi_attach_minimal(const struct register_list *rearm, bool unmask)
{
	u32 *code = minimal_code.instructions;

	(void)unmask;
	if (rearm->count > MINIMAL_WRITES_MAX)
		__builtin_trap();
	for (unsigned i = 0; i < rearm->count; i++, code += 2) {
		minimal_code.values[i] = rearm->writes[i].value;
		code[0] = LOAD_LITERAL | (u32)((u32 *)&minimal_code.values[i] - code) << 5 | MINIMAL_GPR;
		code[1] = encode_msr(rearm->writes[i].number, MINIMAL_GPR);
	}
	*code++ = INSTRUCTION_ISB;
	code_finish((u8 *)&minimal_code, sizeof(*code) * (size_t)(code - minimal_code.instructions));
	minimal_id = pmi_id();
	msr(vbar_el1, minimal_vectors);
	isb();
}

bool pmi_post(void)
{
	const struct cpu_block *here = cpu_here();

	if (here->pmi_can_be_posted)
		gic_set_pending(here->pmi_id);
	return here->pmi_can_be_posted;
}
