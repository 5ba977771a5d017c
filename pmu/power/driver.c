/*
 * The driver of every POWER PMU. pmu->version is the version of the ISA that the PMU follows, such as 207.
 *
 * Sources: Linux 6.12, arch/powerpc/perf/core-book3s.c and asm/reg.h. Microwatt's pmu.vhdl, which implements ISA 3.0B.
 */
#include "pmu/driver.h"

#include "kernel/machine.h"
#include "kernel/power/firmware.h"
#include "lib/text.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"
#include "pmu/power/processor.h"
#include "pmu/power/registers.h"

#define WIDTH 32
#define PVR_ARCH_204 0x0f000001
/* POWER7+ has a logical PVR of its own, with this bit added to that of ISA 2.06. */
#define PVR_ARCH_PLUS 0x00100000U

/* A compatibility mode hides the registers of later ISAs. The events remain those of the real processor. */
static enum isa isa_in_force(const struct processor *processor)
{
	static const enum isa logical[] = {ISA_2_04, ISA_2_05, ISA_2_06, ISA_2_07, ISA_3_0};
	u32 place = (firmware.logical_pvr & ~PVR_ARCH_PLUS) - PVR_ARCH_204;

	return place < ARRAY_SIZE(logical) ? MIN(logical[place], processor->isa) : processor->isa;
}

static void add_gates(const struct pmu *pmu, struct pmu_counter *counter)
{
	const struct event_layout *layout = processor_of(pmu)->layout;
	bool general = counter->features & PMU_GENERAL;

	pmu_add_gate(counter, (struct pmu_gate){"fc", SPR_MMCR0, MMCR0_FC, true, true});
	if (general && !layout->select_off)
		pmu_add_gate(counter,
			     (struct pmu_gate){"select", counter->selector, select_mask(pmu, counter), false, false});
	if (general && pmu->version >= ISA_2_07)
		pmu_add_gate(counter, (struct pmu_gate){"fc14", SPR_MMCR0, MMCR0_FC14, true, true});
	if (!general)
		pmu_add_gate(counter, (struct pmu_gate){"fc56", SPR_MMCR0, MMCR0_FC56, true, true});
	if (pmu->version >= ISA_2_07)
		pmu_add_gate(counter,
			     (struct pmu_gate){"mmcr2", SPR_MMCR2,
					       mmcr2_kernel_freeze(counter) | MMCR2_FCP(counter->slot), true, false});
}

static void add_counter(struct pmu *pmu, unsigned slot)
{
	const struct processor *processor = processor_of(pmu);
	bool general = slot <= processor->general, controlled = general || !processor->limited;
	unsigned features = (general ? PMU_GENERAL : PMU_FIXED) | (controlled ? PMU_SAMPLES : 0) |
			    (controlled && !user_mode_obstacle() ? PMU_FILTERS : 0);
	struct pmu_counter *counter = pmu_add_counter(pmu, "pmc", slot, WIDTH, features);
	u32 number = SPR_PMC(slot);

	counter->overflow_bit = WIDTH - 1;
	counter->drops_excess = true;
	if (general)
		counter->selector = processor->layout->short_selects && slot <= 2 ? SPR_MMCR0 : SPR_MMCR1;
	pmu_add_route(counter->reads, (struct pmu_route){"mfspr", number, false, WIDTH, false});
	pmu_add_route(counter->reads, (struct pmu_route){"mfspr-user", SPR_USER(number), true, WIDTH, false});
	/* POWER5+ and POWER6 can only read PMC5 and PMC6 (Linux, PPMU_LIMITED_PMC5_6). */
	if (!controlled)
		return;
	pmu_add_route(counter->writes, (struct pmu_route){"mtspr", number, false, WIDTH, false});
	if (pmu->version >= ISA_2_07)
		pmu_add_route(counter->writes, (struct pmu_route){"mtspr-user", SPR_USER(number), false, WIDTH, false});
	add_gates(pmu, counter);
}

static struct pmu_register *add_register(struct pmu *pmu, const char *name, const char *kind, u32 number, u64 idle,
					 u64 writable)
{
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		writable |= counter->selector == number ? select_mask(pmu, counter) | unit_mask(pmu, counter) : 0;
	writable &= ~idle;
	return pmu_add_register(
		pmu,
		(struct pmu_register){
			.kind = kind, .number = number, .idle = idle, .writable = writable, .inert = writable},
		"%s", name);
}

static u64 since(const struct pmu *pmu, enum isa isa, u64 bits)
{
	return pmu->version >= isa ? bits : 0;
}

/*
 * A reset writes the registers in this order. MMCR0 comes first, so that it begins by freezing the counters. Its TBEE,
 * its TRIGGER and a PMCC of 3 act even while FC is set, so they are left to POWER's own experiments. The other writable
 * bits are those that Linux's selftests read back, that KVM restores or that Microwatt keeps. KVM and Microwatt both
 * start with FC set and no alert.
 */
static void add_registers(struct pmu *pmu)
{
	struct controls idle = controls_for(pmu, 0);
	u64 freezes = 0;
	struct pmu_register *mmcr0 =
		add_register(pmu, "MMCR0", "global-control", SPR_MMCR0, idle.mmcr0,
			     MMCR0_FCS | MMCR0_FCP | MMCR0_FCM1 | MMCR0_FCM0 | MMCR0_PMAE | MMCR0_FCECE | MMCR0_PMC1CE |
				     MMCR0_PMCJCE | since(pmu, ISA_2_07, MMCR0_PMCC(2)) |
				     since(pmu, ISA_3_0, MMCR0_TBSEL(3) | MMCR0_C56RUN | MMCR0_FC14 | MMCR0_FCWAIT) |
				     since(pmu, ISA_3_1, MMCR0_PMCCEXT));

	/* PMAE lets the sampled registers change, and the other two change who may reach the monitor. */
	mmcr0->inert &= ~(MMCR0_PMAE | MMCR0_PMCC(3) | MMCR0_PMCCEXT);
	mmcr0->explained = MMCR0_PMCCEXT | MMCR0_PMAO_SYNC;
	mmcr0->power_on = MMCR0_FC;
	mmcr0->power_on_mask = since(pmu, ISA_2_07, MMCR0_FC | MMCR0_PMAE | MMCR0_PMAO);
	add_register(pmu, "MMCR1", "selector", SPR_MMCR1, idle.mmcr1, 0);
	add_register(pmu, "MMCRA", "sampling-control", SPR_MMCRA, idle.mmcra,
		     since(pmu, ISA_2_07, MMCRA_CONTROLS) | since(pmu, ISA_3_0, MMCRA_SDAR_MODE))
		->explained = MMCRA_BHRB_DISABLE;
	if (pmu->version < ISA_2_07)
		return;
	for (unsigned n = 1; n <= pmu->counter_count; n++)
		freezes |= MMCR2_FCS(n) | MMCR2_FCP(n) | MMCR2_FCWAIT(n) | MMCR2_FCH(n) |
			   since(pmu, ISA_3_0, MMCR2_FCM1(n) | MMCR2_FCM0(n));
	add_register(pmu, "MMCR2", "freeze-control", SPR_MMCR2, 0, freezes)->power_on_mask = freezes;
	add_register(pmu, "SIAR", "sample", SPR_SIAR, 0, ~3ULL);
	add_register(pmu, "SDAR", "sample", SPR_SDAR, 0, ~0ULL);
	add_register(pmu, "SIER", "sample", SPR_SIER, 0, SIER_SIPR | SIER_VALID)->explained = ~0ULL;
	if (pmu->version < ISA_3_1)
		return;
	add_register(pmu, "MMCR3", "selector-extension", SPR_MMCR3, 0, MMCR3_SOURCES);
	add_register(pmu, "SIER2", "sample", SPR_SIER2, 0, SIER2_CYCLES)->explained = ~0ULL;
	add_register(pmu, "SIER3", "sample", SPR_SIER3, 0, 0)->explained = ~0ULL;
}

static void add_events(struct pmu *pmu)
{
	const struct processor *processor = processor_of(pmu);

	for (enum event_id id = 0; id < EVENT_KINDS; id++) {
		const struct named_event *named = &processor->events[id];

		if (named->code)
			pmu->events[id] = (struct pmu_event){
				.code = named->code,
				.counters = named->counters | counters_for_code(processor, named->code),
				.exact = named->exact,
			};
	}
	if (processor->fixed_codes[0]) {
		pmu->events[EVENT_INSTRUCTIONS].counters |= 1U << processor->general;
		pmu->events[EVENT_CYCLES].counters |= 2U << processor->general;
	}
}

static bool probe(struct pmu *pmu)
{
	const struct processor *processor = processor_with(machine.model);

	if (!processor)
		return false;
	pmu->name = processor->name;
	pmu->model = processor;
	pmu->version = isa_in_force(processor);
	pmu->features = PMU_UNADVERTISED | (processor->rolls_back ? PMU_ROLLS_BACK : 0);
	/* Some POWER8 see only the top bit's edge (Linux commit f56029410a13). */
	pmu->features |= processor->isa == ISA_2_07 ? PMU_ALERTS_ON_EDGE : 0;
	/* Otherwise PMC5 and PMC6 run together and can both alert: see acknowledge(). */
	if (pmu->version >= ISA_2_07 || !processor->fixed_codes[0] || processor->limited)
		pmu->features |= PMU_ONLY_REARMS;
	for (unsigned slot = 1; slot <= processor->general + (processor->fixed_codes[0] ? 2 : 0); slot++)
		add_counter(pmu, slot);
	add_registers(pmu);
	add_events(pmu);
	/* KVM and QEMU give a new guest zeros. Nothing says what PowerVM or a machine's own firmware leaves. */
	pmu->starts_clear =
		pmu->version >= ISA_2_07 && !cpu_is_hypervisor() && !text_equal(machine.hypervisor, "PowerVM");
	pmu_add_untested(pmu, true, "marked events");
	pmu_add_untested(pmu, pmu->version >= ISA_2_07,
			 "thresholds, the branch history (BHRB), event-based branches (EBB)");
	return true;
}

/* PMC5 and PMC6 count only while the run latch, CTRL[RUN], is set (Microwatt), so we set it. */
static void prepare(struct pmu *pmu)
{
	(void)pmu;
	register_try_write(SPR_CTRL_WRITE, CTRL_RUN);
}

static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	const struct processor *processor = processor_of(pmu);

	event->counters = counters_for_code(processor, event->code);
	for (unsigned i = 0; i < ARRAY_SIZE(processor->fixed_codes); i++)
		if (event->code && event->code == processor->fixed_codes[i])
			event->counters = 1U << (processor->general + i);
}

/* Clearing PMAO would lose an alert that has not been served, so a new MMCR0 keeps it, and keeps PMAE clear. */
static u64 keeping_alert(u64 mmcr0)
{
	return register_read(SPR_MMCR0) & MMCR0_PMAO ? (mmcr0 & ~(u64)MMCR0_PMAE) | MMCR0_PMAO : mmcr0;
}

static void configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	if (counter->setting.interrupt && !(counter->features & PMU_INTERRUPTS))
		machine_note("refused: %s cannot interrupt on %s; sample it by polling, as virtual.sample does, or use "
			     "PMC1 to PMC4",
			     counter->name, pmu->name);
	register_list_add(out, SPR_MMCR0, keeping_alert(controls_for(pmu, pmu->running).mmcr0));
}

/*
 * We set FC only if every counter is to stop, so those that keep running lose no events. We leave MMCR0 alone where we
 * can: a write clears an alert that has only just come, and POWER8 may not raise it again.
 */
static void transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	struct controls before = controls_for(pmu, from), after = controls_for(pmu, to);
	bool freezing = after.mmcr0 & MMCR0_FC, thawing = before.mmcr0 & MMCR0_FC;

	if (freezing)
		register_list_add(out, SPR_MMCR0, keeping_alert(after.mmcr0));
	if (thawing || after.mmcra != before.mmcra)
		register_list_add(out, SPR_MMCRA, after.mmcra);
	if (thawing || after.mmcr1 != before.mmcr1)
		register_list_add(out, SPR_MMCR1, after.mmcr1);
	if (pmu->version >= ISA_2_07 && (thawing || after.mmcr2 != before.mmcr2))
		register_list_add(out, SPR_MMCR2, after.mmcr2);
	if (!freezing && after.mmcr0 != before.mmcr0)
		register_list_add(out, SPR_MMCR0, keeping_alert(after.mmcr0));
}

/* POWER has no status register. A counter has overflowed if it is negative, that is, if bit 31 is set. */
static counter_set overflowed(const struct pmu *pmu, counter_set among)
{
	counter_set negative = 0, just_short = 0;

	for_each_in_set(pmu, counter, among) {
		u64 value = pmu_read(counter);

		if (value & PMC_NEGATIVE)
			negative |= counter_bit(counter);
		else if (PMC_NEGATIVE - value <= ROLL_BACK_MAX && counter->setting.interrupt &&
			 !counter->setting.event.exact)
			just_short |= counter_bit(counter);
	}
	/*
	 * An alert clears PMAE. POWER7 may then take back the speculative events that raised it, which leaves the
	 * counter up to 256 short. We accept such a counter if no other is negative (Linux, pmc_overflow_power7).
	 */
	if (!negative && just_short && (pmu->features & PMU_ROLLS_BACK) && !(register_read(SPR_MMCR0) & MMCR0_PMAE))
		return just_short;
	return negative;
}

/*
 * PMCjCE also covers unused counters, and a negative one would raise alerts for ever. So after an alert with no other
 * cause we clear them (Linux, __perf_event_interrupt). Before POWER8, PMC5 and PMC6 run together, so we clear an unused
 * one of the two well before it comes to that.
 */
static void acknowledge(const struct pmu *pmu, counter_set counters, struct register_list *out)
{
	u64 mmcr0 = register_read(SPR_MMCR0) & ~(u64)MMCR0_PMAO;
	const struct pmu_counter *pmc5 = &pmu->counters[4], *pmc6 = pmc5 + 1;
	bool paired =
		pmu->version < ISA_2_07 && (pmc5->features & PMU_FIXED) && (pmc5->setting.rings | pmc6->setting.rings);

	for_each_in_set(pmu, counter, !counters ? ALL_COUNTERS : paired ? counter_bit(pmc5) | counter_bit(pmc6) : 0)
		if (!counter->setting.rings && (counter->features & PMU_INTERRUPTS) &&
		    pmu_read(counter) >= (counters ? PMC_NEGATIVE / 2 : PMC_NEGATIVE))
			pmu_list_write(counter, 0, out);
	register_list_add(out, SPR_MMCR0, mmcr0 | (mmcr0 & (MMCR0_PMC1CE | MMCR0_PMCJCE) ? MMCR0_PMAE : 0));
}

PMU_DRIVER(.probe = probe, .prepare = prepare, .constrain = constrain, .configure = configure, .transition = transition,
	   .overflowed = overflowed, .acknowledge = acknowledge);

const char *pmu_explain_absence(void)
{
	if (!processor_with(machine.model))
		return "No driver knows this processor's PVR. There are drivers for POWER4 to POWER10, and the 970.";
	return "The counters hold no value, so the hypervisor withholds the PMU. Under PowerVM, allow performance "
	       "information collection in the partition's profile; under KVM, use KVM HV and not KVM PR.";
}
