/*
 * PEBS writes a record of the program's state after each period. The experiments sample a loop of three instructions,
 * in which each register has a known value.
 *
 * pebs.records makes four records on each counter that can:
 * 1. Expect one for each period, a period apart, and the counter reloaded from the debug store.
 * 2. Expect each to name its counter, an instruction of the loop that makes the event, and the state after it.
 * 3. Ask for each group of an adaptive record, and for all. Expect the size, the XMM registers and the LBR's entries,
 *    and a basic record from a counter whose adaptive bit is clear.
 * 4. Expect the control registers to read back.
 * A counter of cycles or slots need only make several records.
 *
 * It expects no write outside the buffer. Under a hypervisor, an address that is not the guest's fails.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.8.1.1; Linux's arch/x86/events/intel/ds.c.
 */
#include "experiments/x86/pebs.h"

#include <mode.h>

#include "experiments/x86/facility.h"
#include "harness/patience.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/lbr.h"

#define RECORDS 4
/* The way into the loop and out of it makes fewer events than this. */
#define LEAD_EVENTS 100
#define ALL_GROUPS (PEBS_MEMORY | PEBS_REGISTERS | PEBS_XMM | PEBS_BRANCHES)

/* In the loop, the flags have CF and IF set, and ZF clear. */
#define KNOWN_FLAGS 0x243
#define LOOP_FLAGS 0x203

enum {
	STACK_POINTER = 4,
	BASE_POINTER,
	PASSES_LEFT = 7,
};

struct pebs pebs;
static struct lbr lbr; /* absent, unless it is to record the loop */

static bool counts(const struct pmu_counter *counter, enum event_id event)
{
	return counter->setting.event.counters == pmu_here()->events[event].counters &&
	       (u16)counter->setting.event.code == (u16)pmu_here()->events[event].code;
}

/* KVM makes records only if its host chose the guest's counter, and the host chooses the first that is free. */
static struct pmu_counter *pick_general(counter_set counters)
{
	return pmu_first(pmu_here(), counters & pmu_counters_with(pmu_here(), PMU_GENERAL));
}

struct pmu_counter *pebs_open(struct trial *t)
{
	if (!trial_open(t, &pebs_facility))
		return NULL;
	pebs = pebs_describe(t->pmu);
	lbr.kind = LBR_ABSENT;
	if (!pick_general(pebs.counters))
		trial_skip(t, "no free general counter can use PEBS");
	return pick_general(pebs.counters);
}

void pebs_run(const struct pebs_request *request, unsigned periods, bool user)
{
	const struct workload loop = {.code = request->groups & PEBS_XMM ? marked_xmm_code : marked_code};
	const struct pmu_counter *counter = request->counter;
	unsigned long events = (unsigned long)(request->first + request->period * periods - request->period / 2);

	if (counts(counter, EVENT_INSTRUCTIONS))
		events /= MARKED_INSTRUCTIONS;
	else if (!counter->setting.event.exact)
		events = passes_for(counts(counter, EVENT_REFERENCE_CYCLES) ? EVENT_REFERENCE_CYCLES : EVENT_CYCLES,
				    events);
	workload_run_counted(&loop, events, counter_bit(counter), user);
}

/* Returns the place in the loop of the instruction at this address, or -1. */
static int place_of(u64 address)
{
	return address == (uintptr_t)marked_decrement ? 0
	       : address == (uintptr_t)marked_filler  ? 1
	       : address == (uintptr_t)marked_branch  ? 2
						      : -1;
}

/* Without the trap bit, the state is from before the instruction. Only formats 2 and up give the eventing address. */
static void expect_addresses(const struct pebs_record *record, bool any_instruction)
{
	static const char *const loop[] = {marked_decrement, marked_filler, marked_branch, marked_decrement};
	int place = pebs.format >= 2 ? place_of(record->eventing)
				     : (place_of(record->address) + (pebs.traps ? 2 : 0)) % MARKED_INSTRUCTIONS;

	if (!any_instruction || place < 0)
		place = 2;
	if (pebs.format >= 2)
		expect_bits("address", record->eventing, (uintptr_t)loop[place]);
	if (record->has_state)
		expect_bits("address", record->address, (uintptr_t)loop[place + pebs.traps]);
}

static void expect_registers(const struct pebs_record *record)
{
	for (int i = 0; i < 2 * WORD_SIZE; i++) {
		unsigned long mark = (unsigned long)REGISTER_MARK(i);

		if (record->xmm && WORD_SIZE == 8) {
			expect_bits("registers", record->xmm[2 * i], (u32)mark);
			expect_bits("registers", record->xmm[2 * i + 1], (u64)mark << 32);
		}
		if (i == BASE_POINTER)
			mark = (unsigned long)record->registers[STACK_POINTER] + BP_ABOVE_SP;
		if (record->has_state && pebs.saves_registers && i != STACK_POINTER && i != PASSES_LEFT)
			expect_bits("registers", (unsigned long)record->registers[i], mark);
	}
	if (record->has_state)
		expect_bits("registers", record->flags & KNOWN_FLAGS, LOOP_FLAGS);
}

static void expect_branches(const u64 *words, bool lbr_is_alive)
{
	for (unsigned i = 0; i < 3 * PEBS_BRANCH_COUNT; i++) {
		if (i % 3 == 2)
			continue;
		expect_guest_address(lbr_address(words[i]));
		/* KVM's host may have taken the LBR, and the `lbr` group reports one that records nothing. */
		if (lbr_is_alive)
			expect_bits("registers", lbr_address(words[i]),
				    (uintptr_t)(i % 3 ? marked_decrement : marked_branch));
	}
}

/* Returns how many instructions of the loop were still to come, give or take a constant. */
static s64 instructions_left(const struct pebs_record *record)
{
	int place = place_of(record->address);

	return MARKED_INSTRUCTIONS * (s64)(u32)record->registers[PASSES_LEFT] +
	       (place ? MARKED_INSTRUCTIONS - place : 0);
}

unsigned pebs_count_records(const struct pebs_request *request)
{
	unsigned size;
	s64 written = pebs_written(&size);
	unsigned records = (unsigned)MIN((u64)written / size, request->capacity);

	expect_equal("bounds", pebs_stray_words(), 0);
	expect_equal("bounds", written, (s64)records * size);
	for (unsigned i = 0; i < records; i++) {
		const struct pebs_record record = pebs_read(&pebs, request, i);

		expect_guest_address(record.eventing);
		expect_guest_address(record.address);
	}
	return records;
}

static void sample(const void *context)
{
	const struct pebs_request *request = context;
	const struct pmu_counter *counter = request->counter;
	struct lbr_switch branches =
		lbr.kind ? lbr_prepare(&lbr, RING_ALL, LBR_ALL_TYPES, false) : (struct lbr_switch){0};
	unsigned periods = request->capacity - 1, size;
	s64 left = 0;

	pebs_start(&pebs, request);
	bool exact = counter->setting.event.exact, any_instruction = counts(counter, EVENT_INSTRUCTIONS);
	u64 time = ticks_now();

	if (lbr.kind)
		register_write(branches.on.number, branches.on.value);
	pebs_run(request, periods, false);
	u64 end = ticks_now();
	s64 past = pmu_past_overflow(counter, pmu_read(counter));

	if (lbr.kind)
		register_write(branches.off.number, branches.off.value);
	pebs_stop(request);
	if (!expect_recorded(pebs_written(&size)))
		return;
	unsigned records = pebs_count_records(request);

	expect_between("period", records, exact ? periods : 2, exact ? periods : request->capacity);
	if (exact)
		expect_between("reload", past + PEBS_PERIOD / 2, -(s64)periods * PEBS_ARMING_EVENTS, LEAD_EVENTS);
	for (unsigned i = 0; i < records; i++) {
		const struct pebs_record record = pebs_read(&pebs, request, i);

		if (pebs.format >= 4)
			expect_bits("layout", record.header, record.expected_header);
		/* Before format 3 this is the whole global status. */
		if (pebs.format >= 1)
			expect_bits("layout", record.counters & (pebs.format >= 3 ? ~0ULL : counter->status_bit),
				    counter->status_bit);
		if (pebs.format >= 3)
			expect_equal("time", record.tsc >= time && record.tsc <= end + CLOCK_STEP_MOST, true);
		time = record.tsc;
		if (!exact)
			continue;
		expect_addresses(&record, any_instruction);
		if (record.has_state || record.xmm)
			expect_registers(&record);
		if (record.branches)
			expect_branches(record.branches, lbr.kind && lbr_read(&lbr, &(struct lbr_entry){0}, 1));
		if (i && record.has_state && pebs.saves_registers)
			expect_between("period",
				       (left - instructions_left(&record)) /
					       (any_instruction ? 1 : MARKED_INSTRUCTIONS),
				       PEBS_PERIOD, PEBS_PERIOD + PEBS_ARMING_EVENTS);
		left = instructions_left(&record);
	}
}

static struct pebs_request request_for(struct pmu_counter *counter, unsigned records, u32 groups)
{
	return (struct pebs_request){counter,	      RING_ALL, PEBS_FIRST_PERIOD, PEBS_PERIOD, .capacity = records + 1,
				     .groups = groups};
}

static void check_groups(struct trial *t, counter_set counters)
{
	static const struct {
		u32 groups;
		bool on_fixed, basic, with_lbr;
	} cases[] = {
		{PEBS_MEMORY, false, false, false},   {PEBS_XMM, true, false, false},
		{PEBS_BRANCHES, false, false, false}, {ALL_GROUPS, false, true, false},
		{ALL_GROUPS, true, true, false},      {ALL_GROUPS, false, false, true},
	};
	counter_set fixed =
		counters & pmu_counters_with(t->pmu, PMU_FIXED) & t->pmu->events[EVENT_INSTRUCTIONS].counters;
	const struct lbr offered = facility_open(t->pmu, &lbr_facility) ? (struct lbr){0} : lbr_describe(t->pmu);

	/* An earlier kernel's branches are no leak. */
	if (offered.kind)
		lbr_wipe(&offered);
	cr0_write(cr0_read() & ~(CR0_EM | CR0_TS));
	cr4_write(cr4_read() | CR4_OSFXSR);
	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pebs_request request =
			request_for(cases[i].on_fixed && fixed ? pmu_first(t->pmu, fixed) : pick_general(counters), 2,
				    cases[i].groups);

		request.basic = cases[i].basic;
		if (cases[i].with_lbr)
			lbr = offered;
		trial_case(t, .counter = request.counter, .access = request.basic ? "basic" : "adaptive",
			   VALUE(request.groups));
		if (request.counter)
			attempt(t, sample, &request);
	}
}

static void check_controls(struct trial *t)
{
	u64 enable = global_bits(t->pmu, pebs.counters), present = global_bits(t->pmu, ALL_COUNTERS);

	check_control(t, "PEBS_ENABLE", IA32_PEBS_ENABLE, enable, (u32)(~present & (present + 1)));
	if (pebs.adaptive)
		check_control(t, "PEBS_DATA_CFG", MSR_PEBS_DATA_CFG, PEBS_DATA_CFG_BITS,
			      pebs.format <= 5 ? low_bits(33) & ~PEBS_DATA_CFG_BITS : 0);
}

static void records(struct trial *t)
{
	counter_set silent = 0;

	if (!pebs_open(t))
		return;
	check_advise(t, "time", "A record's time stamp is not the program's, so perf puts its samples out of order.");
	for_each_in_set(t->pmu, counter, pebs.counters) {
		struct pebs_request request = request_for(counter, RECORDS, PEBS_REGISTERS);
		enum event_id event = pebs_event(&pebs, counter);

		trial_case(t, .counter = counter, .event = event_name(event));
		if (pmu_can_count(counter, event) && !attempt(t, sample, &request))
			silent |= counter_bit(counter);
	}
	if (silent == pebs.counters)
		return;
	trial_fact(t, "format", "%u%s", pebs.format, pebs.adaptive ? ", adaptive" : "");
	check_advise_noisy(t, "mapped",
			   "KVM makes no records on some counters, as it may when the host has moved them. perf loses "
			   "precise samples there.");
	check_set_aside(t, "mapped");
	for_each_in_set(t->pmu, counter, silent) {
		trial_case(t, .counter = counter);
		check_that(t, "mapped", false, "records", "none");
	}
	if (pebs.adaptive)
		check_groups(t, pebs.counters & ~silent);
	check_controls(t);
}

EXPERIMENT("pebs.records", records, "Each counter makes one PEBS record a period, with the program's own state",
	   .needs = PMU_COUNTS, .bears = BEARS_SAMPLING,
	   .meaning = "perf's precise events (:p, :pp) lose samples, or give wrong addresses or registers.");
