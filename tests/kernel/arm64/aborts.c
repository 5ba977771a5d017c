/* Experiments that hang and storm on arm64, and that try its interrupts with no PMU. They are in the test image only.
 */
#include "harness/experiment.h"
#include "kernel/arm64/cpu.h"
#include "kernel/interrupt.h"
#include "kernel/time.h"

#define TPIDR_EL0 SYSREG(3, 3, 13, 0, 2)

static volatile unsigned taken;

/* An emulator skips the time in wfi, so this costs it nothing. */
static void hang(struct trial *t)
{
	(void)t;
	interrupts_enable(false);
	for (;;)
		__asm__ volatile("wfi");
}

static bool post_another(const struct interrupted *at)
{
	(void)at;
	return pmi_post();
}

static void storm(struct trial *t)
{
	pmi_attach(PMI_USUAL, post_another);
	pmi_post();
	ticks_wait(ticks_in_microseconds(1000));
	check_that(t, "storm", false, "one", "none");
}

static bool overrun(const struct interrupted *at)
{
	volatile u8 bytes[100 << 10];

	/* A new compiler would keep only the two bytes that can be reached. */
	__asm__ volatile("" : : "r"(bytes));
	bytes[at->user] = 1;
	return bytes[0];
}

static void overrun_in_handler(struct trial *t)
{
	pmi_attach(PMI_USUAL, overrun);
	pmi_post();
	ticks_wait(ticks_in_microseconds(1000));
	check_that(t, "overrun", false, "one", "none");
}

static bool count(const struct interrupted *at)
{
	(void)at;
	return ++taken;
}

static unsigned taken_soon(void)
{
	ticks_wait(ticks_in_microseconds(100));
	return taken;
}

static void post(struct trial *t)
{
	struct register_list writes = {0};

	trial_fact(t, "id", "%u", pmi_id());
	taken = 0;
	interrupts_enable(false);
	pmi_attach(PMI_USUAL, count);
	pmi_post();
	check_equal(t, "nmi-passes-the-mask", taken_soon(), 1);
	pmi_attach(PMI_VECTOR, count);
	pmi_post();
	check_equal(t, "irq-waits", taken_soon(), 1);
	check_equal(t, "irq-is-pending", gic_is_pending(pmi_id()), 1);
	interrupts_enable(true);
	check_equal(t, "irq-comes", taken_soon(), 2);

	register_write(TPIDR_EL0, 0);
	register_list_add(&writes, TPIDR_EL0, 0x1234);
	minimal_pmi.budget = 1;
	pmi_attach_minimal(&writes, false);
	pmi_post();
	check_equal(t, "minimal-handler-comes-first", taken_soon(), 2);
	check_bits(t, "minimal-handler-writes", register_read(TPIDR_EL0), 0x1234);
	pmi_post();
	check_equal(t, "its-budget-ends", taken_soon(), 3);
}

EXPERIMENT("aborted.hang", hang, "A wait with interrupts off", .needs = 0);
EXPERIMENT("aborted.storm", storm, "Pseudo-NMIs without end", .needs = 0);
EXPERIMENT("aborted.handler", overrun_in_handler, "Overruns a handler's stack", .needs = 0);
EXPERIMENT("aborted.survivor", post, "Takes the PMU's interrupt in each way, after the others", .needs = 0);
