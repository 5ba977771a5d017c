/* The state that the kernel relies on is the same at all times, so it is set afresh and need not be saved. */
#include "kernel/state.h"

#include "kernel/arm64/gic.h"
#include "kernel/arm64/trap.h"

#define CPACR_FPEN 0x300000
#define CNTKCTL_EL0_READS_TIME 3

void cpu_set_modes(void)
{
	msr(sctlr_el1, SCTLR_ON);
	msr(cpacr_el1, CPACR_FPEN);
	msr(cntkctl_el1, CNTKCTL_EL0_READS_TIME);
	msr(mdscr_el1, 0);
	isb();
}

void cpu_state_save(void)
{
}

const char *cpu_state_restore(void)
{
	cpu_set_modes();
	gic_reset_interface();
	msr(daif, PSTATE_DAF | (cpu_here()->gic_private ? 0 : PSTATE_I));
	return NULL;
}

bool register_holds_setting(u32 number)
{
	static const struct {
		u32 first, last;
	} others[] = {
		{SYSREG(3, 0, 4, 0, 0), SYSREG(3, 0, 4, 15, 7)},   /* PSTATE, and what an exception saves */
		{SYSREG(3, 3, 4, 2, 0), SYSREG(3, 3, 4, 2, 7)},	   /* more of PSTATE */
		{SYSREG(3, 0, 12, 8, 0), SYSREG(3, 0, 12, 15, 7)}, /* the GIC's interface */
		{SYSREG(3, 0, 9, 14, 1), SYSREG(3, 0, 9, 14, 2)},  /* PMINTENSET and PMINTENCLR */
		{SYSREG(3, 3, 9, 12, 1), SYSREG(3, 3, 9, 12, 4)},  /* PMCNTENSET, PMCNTENCLR, PMOVSCLR, PMSWINC */
		{SYSREG(3, 3, 9, 13, 1), SYSREG(3, 3, 9, 13, 2)},  /* PMXEVTYPER and PMXEVCNTR, which PMSELR aims */
		{SYSREG(3, 3, 9, 14, 3), SYSREG(3, 3, 9, 14, 3)},  /* PMOVSSET */
		{SYSREG(3, 3, 14, 2, 0), SYSREG(3, 3, 14, 3, 2)},  /* the timers */
	};

	for (unsigned i = 0; i < ARRAY_SIZE(others); i++)
		if (number >= others[i].first && number <= others[i].last)
			return false;
	return true;
}
