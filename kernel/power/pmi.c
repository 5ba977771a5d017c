/* The performance monitor interrupt, 0xF00. MSR[EE] gates it, and there is no other mask. */
#include "kernel/machine.h"
#include "kernel/power/trap.h"

#define LOAD_R0_ABSOLUTE 0xe8000000U
#define BRANCH 0x48000000U

_Static_assert(offsetof(struct minimal_pmi, left) == MINIMAL_LEFT &&
		       offsetof(struct minimal_pmi, budget) == MINIMAL_BUDGET &&
		       MINIMAL_CODE_WORDS == 2 * MINIMAL_WRITES_MAX + 1,
	       "vectors.S knows this layout");

extern u32 minimal_entry[], minimal_code[];

const bool pmi_is_nmi = false;
volatile struct minimal_pmi minimal_pmi;
volatile u64 pmi_mmcr0;

static bool find_no_cause(const struct interrupted *at)
{
	(void)at;
	return false;
}

/* For vectors.S. */
pmi_handler *volatile pmi_attached = find_no_cause;

const char *pmi_obstacle(enum pmi_delivery delivery)
{
	return delivery == PMI_USUAL ? NULL : "POWER has one route for the PMU's interrupt";
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	(void)delivery;
	pmi_attached = handler;
}

void pmi_detach(void)
{
	*low_memory(LOW_PMI_ENTRY) = (uintptr_t)pmi_entry;
	pmi_attached = find_no_cause;
}

void pmi_attach_minimal(const struct register_list *rearm, bool unmask)
{
	u32 *code = minimal_code;

	(void)unmask;
	if (rearm->count > MINIMAL_WRITES_MAX)
		__builtin_trap();
	for (u32 i = 0; i < rearm->count; i++) {
		if (rearm->writes[i].number == SPR_MMCR0)
			continue;
		*low_memory(LOW_MINIMAL_VALUES + 8 * i) = rearm->writes[i].value;
		*code++ = LOAD_R0_ABSOLUTE | (LOW_MINIMAL_VALUES + 8 * i);
		*code++ = encode_mtspr(rearm->writes[i].number, 0);
	}
	*code = BRANCH | (u32)(4 * (minimal_code + MINIMAL_CODE_WORDS - code));
	code_sync(minimal_code, 4 * MINIMAL_CODE_WORDS);
	*low_memory(LOW_MINIMAL_STATE) = (uintptr_t)&minimal_pmi;
	*low_memory(LOW_PMI_ENTRY) = (uintptr_t)minimal_entry;
}

/* POWER8E ignores a PMAO that software sets, and nothing says that POWER4 or the 970 heeds one. */
bool pmi_post(void)
{
	static const u16 deaf[] = {0x35, 0x38, 0x39, 0x3c, 0x44, 0x45, 0x4b};

	for (unsigned i = 0; i < ARRAY_SIZE(deaf); i++)
		if (machine.model == deaf[i])
			return false;
	bool enabled = interrupts_enable(false);

	mtspr(SPR_MMCR0, mfspr(SPR_MMCR0) | MMCR0_PMAO);
	interrupts_enable(enabled);
	return true;
}
