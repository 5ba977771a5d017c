/*
 * The hang alarm: the real-time clock's alarm, as an NMI through the I/O APIC. Unlike a periodic timer it stays
 * silent in a healthy run, and it needs neither the PMU nor the HPET.
 */
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/hpet.h"
#include "kernel/x86/platform.h"
#include "kernel/x86/trap.h"

#define RTC_INDEX 0x70
#define RTC_DATA 0x71
#define RTC_SECONDS 0
#define RTC_ALARM_SECONDS 1
#define RTC_MINUTES 2
#define RTC_ALARM_MINUTES 3
#define RTC_HOURS 4
#define RTC_ALARM_HOURS 5
#define RTC_DAY 7
#define RTC_MONTH 8
#define RTC_YEAR 9
#define RTC_REG_A 0xa
#define RTC_REG_B 0xb
#define RTC_REG_C 0xc
#define RTC_UIP 0x80
#define RTC_RS 0x0f
#define RTC_RS_8192_HZ 3
#define RTC_DM 0x04
#define RTC_24H 0x02
#define RTC_PM 0x80
#define RTC_UPDATE_READS 3000
#define RTC_PIE_AIE_UIE 0x70
#define RTC_PIE 0x40
#define RTC_AIE 0x20
#define RTC_PF 0x40
#define RTC_AF 0x20
#define ANY_HOUR 0xff

#define RTC_IRQ 8
#define IOAPIC_ACTIVE_LOW 0x2000

/* A busy host may run the RTC late, so the trial waits up to 2 s, but not once this many periods have gone unheard. */
#define TRIAL_STEP_MICROSECONDS 200
#define TRIAL_STEPS 10000
#define TRIAL_PERIODS 200

static struct acpi_pin pin;
static bool tried[CPUS_MAX];
static volatile bool armed;
static unsigned armed_cpu, armed_seconds;
static u64 earliest;
/* For is_overdue(). */
static volatile bool counting;
static u64 ticks_left, last_look, ticks_to_next_look;

static u8 rtc_read(u8 index)
{
	port_out(RTC_INDEX, index);
	return port_in(RTC_DATA);
}

static void rtc_write(u8 index, unsigned value)
{
	port_out(RTC_INDEX, index);
	port_out(RTC_DATA, (u8)value);
}

static void ioapic_route(u32 low, u32 high)
{
	volatile u32 *ioapic = (volatile u32 *)pin.ioapic;

	ioapic[0] = 0x11 + 2 * pin.number;
	ioapic[4] = high;
	ioapic[0] = 0x10 + 2 * pin.number;
	ioapic[4] = low | (pin.active_low ? IOAPIC_ACTIVE_LOW : 0);
}

static unsigned decode(u8 value, bool binary)
{
	return binary ? value : (value >> 4) * 10U + (value & 15U);
}

static unsigned encode(unsigned value, bool binary)
{
	return binary ? value : (value / 10) << 4 | value % 10;
}

/* The time cannot be read for up to 2 ms of each second. A missing clock reads as all ones, and so as updating. */
static bool wait_for_steady_time(void)
{
	u64 start = ticks_now();

	if (rtc_read(RTC_REG_B) == 0xff)
		return false;
	while (rtc_read(RTC_REG_A) & RTC_UIP) {
		if (ticks_now() - start > ticks_in_microseconds(200000))
			return false;
		ticks_wait(ticks_in_microseconds(50));
	}
	return true;
}

/* This runs before the TSC's rate is known, so it waits out an update by reads, each of which takes a microsecond. */
void rtc_read_date(void)
{
	static const u8 fields[] = {RTC_YEAR, RTC_MONTH, RTC_DAY, RTC_HOURS, RTC_MINUTES, RTC_SECONDS};
	const u8 mode = rtc_read(RTC_REG_B);
	u32 date[ARRAY_SIZE(fields)];

	for (unsigned i = 0; i < RTC_UPDATE_READS && mode != 0xff && rtc_read(RTC_REG_A) & RTC_UIP; i++)
		;
	for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
		u8 value = rtc_read(fields[i]);

		date[i] = decode(value, mode & RTC_DM);
		if (fields[i] == RTC_HOURS && !(mode & RTC_24H))
			date[i] = decode(value & (RTC_PM - 1), mode & RTC_DM) % 12 + (value & RTC_PM ? 12 : 0);
	}
	date[0] += 2000;
	machine_set_date(date);
}

static void silence(void)
{
	ioapic_route(APIC_LVT_MASKED | APIC_DM_NMI, 0);
	rtc_write(RTC_REG_B, rtc_read(RTC_REG_B) & ~(unsigned)RTC_PIE_AIE_UIE);
}

/*
 * The alarm takes a second, so the RTC's periodic interrupt tries its route instead. KVM's own I/O APIC drops the RTC's
 * interrupts until the last has had an EOI (rtc_irq_check_coalesced), which an NMI never gets, so a guest uses a
 * vector.
 */
static bool interrupt_arrives(void)
{
	const u64 step = ticks_in_microseconds(TRIAL_STEP_MICROSECONDS);
	bool enabled = interrupts_enable(true);
	unsigned rate = rtc_read(RTC_REG_A), periods = 0;

	rtc_write(RTC_REG_A, (rate & ~(unsigned)RTC_RS) | RTC_RS_8192_HZ);
	silence();
	rtc_read(RTC_REG_C);
	unsigned long before = interrupts_stray();

	ioapic_route(machine.hypervisor[0] ? VECTOR_ALARM_TRIAL : APIC_DM_NMI, apic_id() << 24);
	rtc_write(RTC_REG_B, rtc_read(RTC_REG_B) | RTC_PIE);
	for (unsigned i = 0; i < TRIAL_STEPS && periods < TRIAL_PERIODS && interrupts_stray() == before; i++) {
		periods += (rtc_read(RTC_REG_C) & RTC_PF) != 0;
		ticks_wait(step);
	}
	silence();
	rtc_write(RTC_REG_A, rate);
	rtc_read(RTC_REG_C);
	/* One more may be on its way. */
	ticks_wait(step);
	interrupts_enable(enabled);
	return interrupts_stray() != before;
}

static const char *find_obstacle(void)
{
	if (!pin.ioapic)
		pin = acpi_pin_of(RTC_IRQ);
	hpet_end_legacy_routing();
	return !pin.ioapic || apic_obstacle() ? "there is no APIC to deliver it"
	       : apic_id() > XAPIC_LAST_ID    ? "the I/O APIC cannot reach a CPU whose APIC id is above 254"
	       : !wait_for_steady_time()      ? "there is no real-time clock"
					      : NULL;
}

static bool try_here(const char *obstacle)
{
	static const char *noted;

	tried[cpu_index()] = true;
	if (!obstacle && !interrupt_arrives())
		obstacle = "the real-time clock's interrupt does not arrive";
	if (obstacle && obstacle != noted)
		machine_note("the hang alarm does not ring, since %s: an experiment that hangs may never end",
			     noted = obstacle);
	return !obstacle;
}

void alarm_describe(void)
{
	machine_describe("alarm", "%s", try_here(find_obstacle()) ? "rtc" : "none");
}

bool alarm_start(unsigned seconds)
{
	armed = counting = false;
	bool rings = tried[cpu_index()] || try_here(find_obstacle());

	armed_cpu = cpu_index();
	armed_seconds = seconds;
	ticks_left = (seconds + 1) * ticks_per_second;
	last_look = ticks_now();
	ticks_to_next_look = ticks_per_second / 8;
	earliest = last_look + seconds * ticks_per_second;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	counting = true;
	if (find_obstacle())
		return false;
	unsigned control = rtc_read(RTC_REG_B) & ~(unsigned)RTC_PIE_AIE_UIE;
	bool binary = control & RTC_DM;
	unsigned due = decode(rtc_read(RTC_MINUTES), binary) * 60 + decode(rtc_read(RTC_SECONDS), binary) + seconds + 1;

	rtc_write(RTC_ALARM_SECONDS, encode(due % 60, binary));
	rtc_write(RTC_ALARM_MINUTES, encode(due / 60 % 60, binary));
	rtc_write(RTC_ALARM_HOURS, ANY_HOUR);
	rtc_read(RTC_REG_C);
	ioapic_route(APIC_DM_NMI, apic_id() << 24);
	rtc_write(RTC_REG_B, control | RTC_AIE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	armed = true;
	return rings;
}

void alarm_stop(void)
{
	counting = false;
	if (!armed)
		return;
	armed = false;
	silence();
}

/* The alarm's NMI can merge with one of the PMU's, so once it is due we ask the RTC at every NMI. */
static bool has_rung(bool nmi_had_cause)
{
	if (!armed || (nmi_had_cause && ticks_now() < earliest))
		return false;
	bool rang = rtc_read(RTC_REG_C) & RTC_AF;
	/* The real-time clock of a slow or paused guest runs on while its TSC does not. */
	bool early = rang && guard_progressed && ticks_now() < earliest;

	if (early) {
		guard_progressed = false;
		tried[armed_cpu] = true;
		alarm_start(armed_seconds);
	}
	/* On KVM's own I/O APIC that was the last time, so the route must be tried again. */
	tried[armed_cpu] &= !rang;
	return rang && !early;
}

/*
 * Whether the alarm is long past by the CPU's own clock, as when interrupts leave no time to run. A host's pause or a
 * write to the TSC makes the clock jump, so each reading may use up only a little time.
 */
static bool is_overdue(void)
{
	u64 now = ticks_now(), step = MIN(now - last_look, ticks_per_second / 4);

	last_look = now;
	ticks_to_next_look = now < earliest ? MIN(earliest - now, ticks_per_second / 8) : 0;
	ticks_left -= MIN(step, ticks_left);
	counting = ticks_left != 0;
	return !counting;
}

static __attribute__((noinline)) bool look(const struct interrupted *at, bool had_cause)
{
	return at->cpu == armed_cpu && ((!at->maskable && has_rung(had_cause)) || (counting && is_overdue()));
}

/* This is part of every interrupt's cost, so it mostly does no more than read the clock. */
bool alarm_is_due(const struct interrupted *at, bool had_cause)
{
	return seldom(!had_cause || ticks_now() - last_look >= ticks_to_next_look) && look(at, had_cause);
}
