/*
 * An LBR keeps the last few taken branches. The experiments run a chain of branches of every type, and compare the
 * entries with its table. They pass over entries from other code, and repeat a run in which an interrupt broke the
 * chain. Under a hypervisor, an address that is not the guest's fails.
 *
 * lbr.stack:
 * 1. At each depth that is offered, expect a full stack, with the chain's branches in order and each of the right type.
 * 2. Expect the chain's return to be the newest, since the LBR stops just after it.
 * 3. Under a hypervisor, read the stack after CPUIDs too.
 * 4. Expect the filter and an entry to read back.
 *
 * lbr.filters lets through one ring at a time, and sets of types that tell each type from the others.
 *
 * lbr.freeze raises a PMI and then runs the chain. With the freeze on, it expects the chain to be missing, the freeze
 * to show, and the chain to be back after a thaw. It does that for a counter's PMI and for that of PEBS. It expects no
 * freeze unless it was asked for, and warns of one without a PMI.
 *
 * lbr.cost times a read of the whole stack, as perf makes at each sample.
 *
 * Sources: Intel SDM vol. 3 (2016), 17.4.7, 17.4.8 and 17.7.2; Linux's arch/x86/events/intel/lbr.c and amd/lbr.c.
 */
#include "experiments/x86/lbr.h"

#include "experiments/x86/facility.h"
#include "experiments/x86/pebs.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/machine.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/lbr.h"

_Static_assert(3 * LBR_DEPTH_MOST + 1 <= READS_MOST, "lbr.cost reads every register");

#define OVERFLOW_PERIOD 1000
/* So many entries show whether the chain was the last code to be recorded. */
#define GLANCE 3
/* These two are addresses in each half of the space. No source says what AMD does with a write of the top bits. */
#define KERNEL_ADDRESS 0xffff9abc12345678ULL
#define USER_ADDRESS 0x5abc12345678ULL
#define ADDRESS_BITS low_bits(48) /* the rest are flags, in some formats */
#define SOME_CYCLES 0x1234
#define LBR_CTL_CALL_STACK 0x8
#define LBR_CTL_RESERVED 0x80fff8
#define LBR_SELECT_RESERVED 0x400

struct filter {
	unsigned rings, types;
	bool user;
};

static const struct filter everything = {RING_ALL, LBR_ALL_TYPES, false};
static const struct workload chain = {.code = chain_code};
static struct lbr lbr;
static struct lbr_entry entries[LBR_DEPTH_MOST];

static bool open_lbr(struct trial *t)
{
	if (!trial_open(t, &lbr_facility))
		return false;
	lbr = lbr_describe(t->pmu);
	return true;
}

static bool is_of_chain(const struct lbr_entry *entry)
{
	return !entry->discarded && entry->from - (uintptr_t)chain_code <= (u64)(chain_return - chain_code);
}

static bool shows_chain(unsigned count)
{
	while (count && !is_of_chain(&entries[count - 1]))
		count--;
	return count;
}

/* Steps back from branch number `*at` of the run to the last that the filter lets through. */
static struct link link_before(unsigned *at, unsigned total, const struct filter *filter)
{
	while (*at && (filter->rings & (filter->user ? RING_USER : RING_KERNEL))) {
		struct link link = chain_links[--*at % CHAIN_LINKS];

		if (*at == total - 1)
			link = (struct link){(u32)(uintptr_t)chain_return, 0, LBR_RETURN};
		if (filter->types & BIT(link.type))
			return link;
	}
	return (struct link){0};
}

/* Unless the stack is full, the whole chain must be there. If it is, the chain must have half of it. */
static void expect_chain(const char *name, unsigned count, unsigned passes, const struct filter *filter)
{
	unsigned total = passes * CHAIN_LINKS, at = total, matched = 0;

	for (const struct lbr_entry *entry = entries; entry < entries + count; entry++) {
		if (!is_of_chain(entry))
			continue;
		struct link link = link_before(&at, total, filter);

		matched++;
		expect_bits(name, entry->from, link.from);
		if (link.to)
			expect_bits(name, entry->to, link.to);
		if (lbr.tells_type && entry->from == link.from && filter == &everything)
			expect_equal(name, entry->type, link.type);
	}
	if (count < lbr.depth || matched < lbr.depth / 2)
		expect_bits(name, 0, link_before(&at, total, filter).from);
}

/* Moves a fused entry's address on to the next branch, as Linux does (amd_pmu_lbr_filter). */
static void unfuse(struct lbr_entry *entry)
{
	u64 branch = (uintptr_t)chain_return;

	for (const struct link *link = chain_links; link < chain_links + CHAIN_LINKS; link++)
		if (link->from >= entry->from && link->from < branch)
			branch = link->from;
	entry->from = branch;
}

/* Fills `entries`, expects none of them to be a hypervisor's, and returns their number. */
static unsigned read_entries(unsigned most)
{
	unsigned count = lbr_read(&lbr, entries, most);

	for (struct lbr_entry *entry = entries; entry < entries + count; entry++) {
		if (entry->discarded)
			continue;
		expect_guest_address(entry->from);
		expect_guest_address(entry->to);
		if (lbr.fuses && is_of_chain(entry))
			unfuse(entry);
	}
	return count;
}

static unsigned record(const struct workload *workload, unsigned passes, const struct filter *filter)
{
	struct lbr_switch writes = lbr_prepare(&lbr, filter->rings, filter->types, false);

	workload_run_gated(workload, passes, writes.on, writes.off, filter->user);
	return read_entries(LBR_DEPTH_MOST);
}

static void fill_stack(const void *unused)
{
	unsigned passes = lbr.depth / CHAIN_LINKS + 1, count = record(&chain, passes, &everything);

	(void)unused;
	if (!expect_recorded(count))
		return;
	expect_equal("depth", count, lbr.depth);
	expect_chain("chain", count, passes, &everything);
	const struct lbr_entry *newest = entries;

	while (newest->discarded && newest < entries + count - 1)
		newest++;
	expect_bits("stopped", newest->from, (uintptr_t)chain_return);
}

/* A hypervisor's branches would be in the stack just after an exit. */
static void cross_exits(const void *unused)
{
	(void)unused;
	record(&workload_cpuids, 1, &everything);
}

static void check_controls(struct trial *t)
{
	bool architectural = lbr.kind == LBR_ARCHITECTURAL, legacy = lbr.kind == LBR_LEGACY;
	u64 call_stack = lbr.has_call_stack && lbr.filters_rings && lbr.filters_types ? LBR_CTL_CALL_STACK : 0;
	u64 address = lbr.kind == LBR_AMD ? USER_ADDRESS : KERNEL_ADDRESS;
	u32 last = (lbr.depth - 1) * lbr.stride;

	if (architectural)
		check_control(t, "LBR_CTL", lbr.filter, lbr_filter_value(&lbr, RING_ALL, LBR_ALL_TYPES) | call_stack,
			      LBR_CTL_RESERVED & ~call_stack);
	else if (lbr.filter)
		check_control(t, "LBR_SELECT", lbr.filter, lbr_filter_value(&lbr, 0, 0),
			      legacy ? LBR_SELECT_RESERVED : 0);
	/* Linux gives up a hypervisor's LBR unless this reads back (check_msr). */
	if (legacy && machine.hypervisor[0])
		check_control(t, "LASTBRANCH_TOS", MSR_LASTBRANCH_TOS, lbr.depth - 1, 0);
	check_read_back(t, "from", lbr.from + last, address, ADDRESS_BITS);
	check_read_back(t, "to", lbr.to + last, address, ADDRESS_BITS);
	if (lbr.info)
		check_read_back(t, "info", lbr.info + last, SOME_CYCLES, ADDRESS_BITS);
	for (unsigned depth = 8; architectural && depth <= lbr.depth + 8; depth += 8) {
		trial_case(t, .access = "LBR_DEPTH", VALUE(depth));
		if (!(lbr.depths & BIT(depth / 8 - 1)))
			check_faults(t, "reserved", register_try_write(IA32_LBR_DEPTH, depth), true);
	}
}

static void stack(struct trial *t)
{
	static const char *const kinds[] = {
		[LBR_LEGACY] = "legacy", [LBR_ARCHITECTURAL] = "architectural", [LBR_AMD] = "LbrExtV2"};

	if (!open_lbr(t))
		return;
	for (unsigned depths = lbr.depths ? lbr.depths : 1; depths; depths &= depths - 1) {
		if (lbr.depths)
			lbr.depth = 8 * (1 + (unsigned)__builtin_ctz(depths));
		trial_case(t, VALUE(lbr.depth));
		trial_label(t, "%u entries", lbr.depth);
		if (!attempt(t, fill_stack, NULL))
			return;
	}
	trial_fact(t, "kind", "%s, %u deep", kinds[lbr.kind], lbr.depth);
	trial_case(t, .workload = workload_cpuids.name);
	if (machine.hypervisor[0])
		attempt(t, cross_exits, NULL);
	check_controls(t);
}

static void filter_chain(const void *context)
{
	const struct filter *filter = context;
	unsigned count = record(&chain, 1, filter);

	if (!(filter->rings & (filter->user ? RING_USER : RING_KERNEL)) || expect_recorded(count))
		expect_chain(filter->rings == RING_ALL ? "types" : "rings", count, 1, filter);
}

static void filters(struct trial *t)
{
	/* Each type is in a different choice of the four sets, and none in all or none. */
	static const struct filter cases[] = {
		{RING_KERNEL, LBR_ALL_TYPES, false},
		{RING_KERNEL, LBR_ALL_TYPES, true},
		{RING_USER, LBR_ALL_TYPES, false},
		{RING_USER, LBR_ALL_TYPES, true},
		{RING_ALL, 0x55, false},
		{RING_ALL, 0x66, false},
		{RING_ALL, 0x38, false},
		{RING_ALL, 0x0b, false},
	};

	if (!open_lbr(t))
		return;
	trial_skip(t, "this LBR has no filter");
	for (const struct filter *filter = cases; filter < cases + ARRAY_SIZE(cases); filter++) {
		bool by_type = filter->rings == RING_ALL;

		trial_case(t, .workload = filter->user ? "user" : "kernel",
			   VALUE(lbr_filter_value(&lbr, filter->rings, filter->types)));
		t->doubt = by_type && lbr.calls_need_jumps ? "The filter drops calls or returns unless jumps pass too. "
							     "This core has that erratum, "
							     "and perf filters in software."
							   : NULL;
		if ((by_type ? lbr.filters_types : lbr.filters_rings) && !attempt(t, filter_chain, filter))
			return;
	}
}

struct freeze_case {
	const char *name, *check;
	bool asked, interrupts, by_pebs;
};

static struct trial *freezing;
static struct pmu_counter *overflowing;

/* Returns whether the interrupt came, if there was to be one. */
static bool overflow_once(const struct freeze_case *wanted)
{
	struct listener listener = {overflowing, EVENT_INSTRUCTIONS, RING_ALL, HANDLER_USUAL, .delivery = PMI_VECTOR};

	if (wanted->by_pebs)
		return pebs_interrupt_once(overflowing);
	listener_arm(&listener, OVERFLOW_PERIOD);
	if (!wanted->interrupts)
		configure_event(overflowing, EVENT_INSTRUCTIONS, RING_ALL);
	listener_start(&listener);
	if (wanted->interrupts)
		listener_await(freezing, &listener);
	else
		listener_run(&listener, OVERFLOW_PERIOD);
	listener_end(&listener);
	return listener.interrupts || !wanted->interrupts;
}

static void freeze_once(const void *context)
{
	const struct freeze_case *wanted = context;
	struct lbr_switch writes = lbr_prepare(&lbr, RING_ALL, LBR_ALL_TYPES, wanted->asked);
	const struct register_write nothing = {pmu_here()->global_status_clear, 0};
	bool frozen = wanted->asked && wanted->interrupts;

	register_write(writes.on.number, writes.on.value);
	bool came = overflow_once(wanted), shown = lbr_is_frozen(&lbr);

	workload_run_gated(&chain, 1, nothing, writes.off, false);
	unsigned count = read_entries(GLANCE);

	if (lbr.freeze_sets_status)
		register_write(nothing.number, GLOBAL_STATUS_LBR_FRZ);
	/* The other groups report an interrupt that does not come. */
	if (!expect_recorded(count) || !came)
		return;
	expect_equal(wanted->check, !shows_chain(count), frozen);
	if (!frozen)
		return;
	expect_equal("thaws", shown, true);
	workload_run_gated(&chain, 1, writes.on, writes.off, false);
	expect_equal("thaws", shows_chain(read_entries(GLANCE)), true);
}

static void freeze(struct trial *t)
{
	/* The freeze stays asked for until the reset, so the case without it comes first. */
	static const struct freeze_case cases[] = {
		{"not-asked", "frozen", false, true, false},
		{"overflow", "frozen", true, true, false},
		{"no-interrupt", "only-on-pmi", true, false, false},
		{"pebs", "frozen", true, true, true},
	};

	if (!open_lbr(t) || !(overflowing = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES)))
		return;
	freezing = t;
	check_advise(t, "only-on-pmi",
		     "An overflow that asks for no interrupt freezes the LBR too, and no handler thaws it.");
	for (unsigned i = 0; lbr.freezes && i < ARRAY_SIZE(cases); i++) {
		if (cases[i].by_pebs && !(overflowing = pebs_open(t)))
			break;
		trial_case(t, .workload = cases[i].name);
		if (!attempt(t, freeze_once, &cases[i]))
			return;
	}
	trial_skip(t, lbr.freezes ? "no interrupt came" : "this LBR cannot freeze on a PMI");
}

static void cost(struct trial *t)
{
	u32 numbers[READS_MOST] = {MSR_LASTBRANCH_TOS};

	if (!open_lbr(t))
		return;
	unsigned count = lbr.kind == LBR_LEGACY;

	for (u32 place = 0; place < lbr.depth * lbr.stride; place += lbr.stride) {
		numbers[count++] = lbr.from + place;
		numbers[count++] = lbr.to + place;
		if (lbr.info)
			numbers[count++] = lbr.info + place;
	}
	lbr_wipe(&lbr);
	time_reads(t, "lbr-read", numbers, count, false, 1);
}

EXPERIMENT("lbr.stack", stack, "The LBR holds the last taken branches, in order and to its full depth",
	   .needs = PMU_COUNTS, .bears = BEARS_SAMPLING,
	   .meaning = "perf record -b gives wrong or missing branches, and so do the profiles that are made from it.");
EXPERIMENT("lbr.filters", filters, "The LBR records only the rings and the types of branch that were asked for",
	   .needs = PMU_COUNTS, .bears = BEARS_SAMPLING,
	   .meaning = "perf record -j loses branches, or shows a user the kernel's addresses.");
EXPERIMENT(
	"lbr.freeze", freeze, "A PMI freezes the LBR until it is thawed", .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	.meaning =
		"perf record -b shows the interrupt handler's branches, or the same old ones, and not the program's.");
EXPERIMENT("lbr.cost", cost, "What it costs to read the whole LBR", .needs = PMU_COUNTS,
	   .meaning = "The LBR cannot be read, so perf record -b fails.");
