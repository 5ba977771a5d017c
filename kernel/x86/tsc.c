/* The time-stamp counter, and its rate: from CPUID, or measured against the PIT, ACPI's timer or the HPET. */
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/hpet.h"
#include "kernel/x86/pit.h"
#include "kernel/x86/platform.h"
#include "lib/text.h"

#define ACPI_TIMER_HZ 3579545
#define FADT_TIMER 76
#define FADT_X_TIMER 208

#define LEAF_CRYSTAL 0x15
#define LEAF_FREQUENCY 0x16
#define LEAF_HYPERVISOR_TIMING 0x40000010
#define MODEL_DENVERTON 0x5f
#define DENVERTON_CRYSTAL_HZ 25000000
#define SPANS_PER_SECOND 2000
#define GUESS 2000000000

/* A clock of known rate, of which the low 16 bits are used. */
struct reference {
	u32 hertz;
	void (*latch)(void);
	u16 (*count)(void);
};

struct reading {
	u64 ticks;
	u16 count;
};

static struct acpi_register acpi_timer;
static unsigned hpet_shift;
static u16 latched;

/* A wait reads the clock about once a microsecond. */
static u64 ticks_without_tsc(void)
{
	static u64 calls;

	return ticks_stand_still ? ++calls * (GUESS / 1000000) : pit_ticks();
}

u64 ticks_now(void)
{
	return pit_is_clock ? ticks_without_tsc() : __builtin_ia32_rdtsc();
}

/* CPUID orders the reading, and makes a hypervisor set its guest's TSC afresh. */
static __attribute__((noinline)) u64 ordered_ticks(void)
{
	cpuid_raw(0, 0);
	return ticks_now();
}

/* An emulator's TSC may follow a coarse clock of its host, so it has some tens of milliseconds in which to move. */
static bool tsc_advances(void)
{
	u64 start = ordered_ticks();

	for (unsigned pauses = 1000; pauses < 50000000; pauses *= 2) {
		for (unsigned pause = 0; pause < pauses; pause++)
			__asm__ volatile("");
		if (ordered_ticks() != start)
			return true;
	}
	return false;
}

/* An SMI or the host may come between the readings of the two clocks, so we keep the tightest of several pairs. */
static struct reading read_both(const struct reference *clock)
{
	struct reading best = {0};
	u64 tightest = ~0ULL;

	for (unsigned i = 0; i < 3; i++) {
		u64 before = ticks_now();

		clock->latch();
		u64 spread = ticks_now() - before;
		u16 count = clock->count();

		if (spread < tightest) {
			tightest = spread;
			best = (struct reading){before + spread / 2, count};
		}
	}
	return best;
}

static u64 measure_once(const struct reference *clock)
{
	struct reading first = read_both(clock);

	for (unsigned tries = 0; tries < 200; tries++) {
		ticks_wait(100000);
		struct reading last = read_both(clock);
		u16 counts = (u16)(last.count - first.count);

		if (counts >= clock->hertz / SPANS_PER_SECOND)
			return (last.ticks - first.ticks) * clock->hertz / counts;
	}
	return 0;
}

/* A stall longer than the clock's wrap spoils a measurement, so two must agree. */
static u64 measure(const struct reference *clock)
{
	u64 rate = measure_once(clock);

	for (unsigned tries = 0; rate && tries < 8; tries++) {
		u64 previous = rate;

		rate = measure_once(clock);
		if (MAX(rate, previous) - MIN(rate, previous) < rate / 100)
			break;
	}
	return rate;
}

static u64 by_pit(void)
{
	pit_start();
	return measure(&(struct reference){PIT_HZ, pit_latch, pit_count});
}

static void latch_acpi_timer(void)
{
	latched = (u16)acpi_read(acpi_timer);
}

static u16 count_latched(void)
{
	return latched;
}

/* Recent chipsets may stop the PIT's clock to save power. */
static u64 by_acpi_timer(void)
{
	acpi_timer = acpi_fixed_register(FADT_X_TIMER, FADT_TIMER, 4);
	return acpi_timer.address ? measure(&(struct reference){ACPI_TIMER_HZ, latch_acpi_timer, count_latched}) : 0;
}

static void latch_hpet(void)
{
	latched = (u16)(hpet_count() >> hpet_shift);
}

/* Its lowest bits are dropped, so that 16 bits last as long as those of ACPI's timer. */
static u64 by_hpet(void)
{
	u32 hertz = hpet_start();

	for (; hertz > ACPI_TIMER_HZ; hertz /= 2)
		hpet_shift++;
	return hertz ? measure(&(struct reference){hertz, latch_hpet, count_latched}) : 0;
}

/* Skylake to Comet Lake give no crystal's rate. Their TSC runs at about the base frequency, so it comes last. */
static u64 by_base_frequency(void)
{
	return bit_field(cpuid(LEAF_FREQUENCY, 0).eax, 15, 0) * 1000000;
}

/* Under a hypervisor the crystal's leaf may describe the host, while the guest's TSC is scaled. */
static u64 by_cpuid(void)
{
	if (text_equal(machine.hypervisor, "KVMKVMKVM") || text_equal(machine.hypervisor, "VMwareVMware"))
		return cpuid_raw(0x40000000, 0).eax >= LEAF_HYPERVISOR_TIMING
			       ? cpuid_raw(LEAF_HYPERVISOR_TIMING, 0).eax * 1000ULL
			       : 0;
	struct cpuid crystal = cpuid(LEAF_CRYSTAL, 0);

	/* Denverton states neither its crystal's rate nor a base frequency (Linux, native_calibrate_tsc). */
	if (!crystal.ecx && machine.family == 6 && machine.model == MODEL_DENVERTON)
		crystal.ecx = DENVERTON_CRYSTAL_HZ;
	return crystal.eax ? (u64)crystal.ecx * crystal.ebx / crystal.eax : 0;
}

void tsc_calibrate(void)
{
	static const struct {
		const char *name;
		u64 (*rate)(void);
	} sources[] = {{"cpuid", by_cpuid},
		       {"pit", by_pit},
		       {"acpi-timer", by_acpi_timer},
		       {"hpet", by_hpet},
		       {"base-frequency", by_base_frequency}};
	const char *source = NULL;

	if (!tsc_advances()) {
		ticks_stand_still = pit_is_clock = true;
		ticks_per_second = GUESS;
		machine_describe("ticks-from", "guess");
		return;
	}
	for (unsigned i = 0; !ticks_per_second && i < ARRAY_SIZE(sources); i++) {
		source = sources[i].name;
		ticks_per_second = sources[i].rate();
	}
	machine_describe("ticks-from", "%s", ticks_per_second ? source : "guess");
	if (!ticks_per_second) {
		ticks_per_second = GUESS;
		machine_note("no clock tells the TSC's rate, so 2 GHz is a guess: costs are in ticks only, and "
			     "time-outs are rough");
	}
	pit_choose_clock();
}
