/*
 * The hang alarm: the real-time clock's alarm, as an NMI through the I/O APIC. Unlike a periodic timer it stays
 * silent in a healthy run, and it needs neither the PMU nor the HPET.
 */
#include "kernel/x86/alarm.h"

#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/hpet.h"
#include "kernel/x86/layout.h"
#include "kernel/x86/platform.h"
#include "kernel/x86/rtc.h"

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
static u64 ticks_left;
u64 alarm_last_look, alarm_ticks_to_next_look;

static void entry_write(unsigned half, u32 value)
{
	volatile u32 *ioapic = (volatile u32 *)pin.ioapic;

	ioapic[0] = 0x10 + 2 * pin.number + half;
	ioapic[4] = half ? value : value | (pin.active_low ? IOAPIC_ACTIVE_LOW : 0);
}

static void route_here(u32 message)
{
	entry_write(1, apic_id() << 24);
	entry_write(0, message);
}

/* The destination stays, since an entry changes a half at a time, and an NMI in between would go to another CPU. */
static void silence(void)
{
	entry_write(0, APIC_LVT_MASKED | APIC_DM_NMI);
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

	route_here(machine.hypervisor[0] ? VECTOR_ALARM_TRIAL : APIC_DM_NMI);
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
	       : !rtc_wait_for_steady_time()  ? "there is no real-time clock"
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
	alarm_last_look = ticks_now();
	alarm_ticks_to_next_look = ticks_per_second / 8;
	earliest = alarm_last_look + seconds * ticks_per_second;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	counting = true;
	if (find_obstacle())
		return false;
	unsigned control = rtc_read(RTC_REG_B) & ~(unsigned)RTC_PIE_AIE_UIE;
	bool binary = control & RTC_DM;
	unsigned due = rtc_decode(rtc_read(RTC_MINUTES), binary) * 60 + rtc_decode(rtc_read(RTC_SECONDS), binary) +
		       seconds + 1;

	rtc_write(RTC_ALARM_SECONDS, rtc_encode(due % 60, binary));
	rtc_write(RTC_ALARM_MINUTES, rtc_encode(due / 60 % 60, binary));
	rtc_write(RTC_ALARM_HOURS, ANY_HOUR);
	rtc_read(RTC_REG_C);
	route_here(APIC_DM_NMI);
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
	u64 now = ticks_now(), step = MIN(now - alarm_last_look, ticks_per_second / 4);

	alarm_last_look = now;
	alarm_ticks_to_next_look = now < earliest ? MIN(earliest - now, ticks_per_second / 8) : 0;
	ticks_left -= MIN(step, ticks_left);
	counting = ticks_left != 0;
	return !counting;
}

bool alarm_is_due(const struct interrupted *at, bool had_cause)
{
	return at->cpu == armed_cpu && ((!at->maskable && has_rung(had_cause)) || (counting && is_overdue()));
}
