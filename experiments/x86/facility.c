#include "experiments/x86/facility.h"

#include "harness/listener.h"
#include "harness/timing.h"
#include "harness/workload.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "lib/text.h"

#define EXPECTATIONS_MOST 16
/* The range of so many holds the median with 99% confidence. */
#define SAMPLES_LEAST 8
#define SAMPLES_PARTS 7

extern const char image_start[], image_end[];

static struct {
	struct trial *trial;
	struct expectation {
		const char *name;
		s64 seen, least, most;
		bool bits, missed;
	} of[EXPECTATIONS_MOST];
	unsigned count;
	bool missed, silent;
} now;

bool trial_open(struct trial *t, const struct pmu_facility *facility)
{
	const char *absence = facility_open(t->pmu, facility);

	if (absence)
		trial_skip(t, "%s", absence);
	return !absence;
}

static void expect(struct expectation expectation)
{
	unsigned i = 0;

	while (i < now.count && !text_equal(now.of[i].name, expectation.name))
		i++;
	if (i == EXPECTATIONS_MOST)
		__builtin_trap();
	expectation.missed = expectation.seen < expectation.least || expectation.seen > expectation.most;
	if (i == now.count || !now.of[i].missed)
		now.of[i] = expectation;
	now.count = MAX(now.count, i + 1);
	now.missed |= expectation.missed;
}

void expect_between(const char *name, s64 seen, s64 least, s64 most)
{
	expect((struct expectation){name, seen, least, most, .bits = false});
}

void expect_equal(const char *name, s64 seen, s64 wanted)
{
	expect_between(name, seen, wanted, wanted);
}

void expect_bits(const char *name, u64 seen, u64 wanted)
{
	expect((struct expectation){name, (s64)seen, (s64)wanted, (s64)wanted, .bits = true});
}

/*
 * An empty field is 0, and an architectural LBR gives all ones for an address in a ring that it does not record. The
 * guest's own SMM lies below 4 GiB, so an address there counts only if it comes in every attempt.
 */
void expect_guest_address(u64 address)
{
	bool ours = !address || address == ~0ULL || address - (uintptr_t)image_start < (u64)(image_end - image_start);

	if (!machine.hypervisor[0])
		return;
	if (!ours)
		check_explain(
			now.trial, "guest-address",
			"An address is not the guest's. The host's has leaked, which gives its memory layout away.");
	if (!ours && address >> 32)
		check_bits(now.trial, "guest-address", address, 0);
	else
		expect_bits("guest-address", ours ? 0 : address, 0);
}

/*
 * KVM silently stops a guest's PEBS counter that the host has put on another counter, and gives zeros for an LBR that
 * the host has taken (intel_guest_get_msrs, intel_pmu_handle_lbr_msrs_access).
 */
bool expect_recorded(bool recorded)
{
	if (!recorded && text_equal(machine.hypervisor, "KVMKVMKVM"))
		now.silent = now.missed = true;
	else if (!recorded)
		expect_equal("recorded", false, true);
	return recorded;
}

bool attempt(struct trial *t, void (*run)(const void *context), const void *context)
{
	unsigned tries = 0;

	now.trial = t;
	do {
		now.count = 0;
		now.missed = now.silent = false;
		run(context);
	} while (now.missed && case_again(t, &tries));
	for (const struct expectation *one = now.of; one < now.of + now.count; one++) {
		if (one->bits)
			check_bits(t, one->name, (u64)one->seen, (u64)one->least);
		else
			check_between(t, one->name, one->seen, one->least, one->most);
	}
	if (now.silent)
		trial_skip(t, "KVM records nothing, as it may when the host uses this facility or moves the counter");
	return !now.silent;
}

struct read_back {
	u32 number;
	u64 value, mask;
};

static void read_back(const void *context)
{
	const struct read_back *wanted = context;

	register_write(wanted->number, wanted->value);
	expect_bits("read-back", register_read(wanted->number) & wanted->mask, wanted->value & wanted->mask);
	register_write(wanted->number, 0);
	expect_bits("read-back", register_read(wanted->number) & wanted->mask, 0);
}

/* KVM gives up an LBR that is off, and what was written to it, when its thread is preempted (intel_pmu_cleanup). */
void check_read_back(struct trial *t, const char *name, u32 number, u64 value, u64 mask)
{
	trial_case(t, .access = name);
	attempt(t, read_back, &(struct read_back){number, value, mask});
}

void check_control(struct trial *t, const char *name, u32 number, u64 writable, u64 reserved)
{
	check_advise(t, "reserved",
		     "A value that nothing advertises is accepted. Software that probes this way may find what is not "
		     "there.");
	for (u64 left = machine.hypervisor[0] ? reserved : 0; left; left &= left - 1) {
		trial_case(t, .access = name, VALUE(left & -left));
		check_faults(t, "reserved", register_try_write(number, left & -left), true);
	}
	check_read_back(t, name, number, writable, ~0ULL);
}

unsigned facility_samples(void)
{
	return MIN(metric_samples(), MAX(metric_samples() / SAMPLES_PARTS, SAMPLES_LEAST));
}

void time_reads(struct trial *t, const char *name, const u32 *numbers, unsigned count, bool direct, unsigned copies)
{
	static s64 runs[SAMPLES_MAX / SAMPLES_PARTS], bases[ARRAY_SIZE(runs)];
	static const unsigned long registers[STOPWATCH_REGISTERS];
	struct __attribute__((packed)) {
		u8 mov_to_ecx;
		u32 number;
		u8 escape, opcode;
	} reads[READS_MOST];
	unsigned taken = 0;

	for (unsigned i = 0; i < count * copies; i++)
		reads[i] = (__typeof__(reads[0])){0xb9, numbers[i % count], 0x0f, direct ? 0x33 : 0x32};
	const void *code = code_from_bytes((struct code_bytes){reads, sizeof(reads[0]) * count * copies});

	for (u64 started = ticks_now(); timing_goes_on(started, taken, facility_samples()); taken++) {
		trial_progress(t);
		runs[taken] = (s64)stopwatch_run(code, registers);
		bases[taken] = (s64)stopwatch_run(workload_empty.code, registers);
	}
	timing_subtract(runs, taken, bases, taken);
	timing_report(t, name, runs, taken, copies);
}
