#include "sim/x86/hypervisor/host_apic.h"

#include "sim/x86/hypervisor/apic_registers.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/ioapic.h"
#include "sim/x86/hypervisor/lapic.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vcpu.h"

#define VECTOR_TIMER 0xfe
#define VECTOR_SPURIOUS 0xff
#define DIVIDE_BY_ONE 0xb
#define ENTRY_SIZE 16
/* More than the hypervisor runs between an exit and the next entry. */
#define HOST_WORK_LIMIT 20000
/* Halting takes a turn of QEMU's main loop, which is slower than running this many instructions. */
#define SHORTEST_HALT 20000

int accept_interrupt(bool wait);
_Noreturn void hypervisor_faulted(unsigned vector, const u64 *frame);

static struct {
	u64 expiry;   /* 0 if it is stopped */
	u64 starting; /* the count that the entry path is about to write */
} timer;

static struct {
	bool connected, open, asking;
	int vector; /* acknowledged during a wait */
} pic = {.vector = -1};

static volatile u32 *reg(unsigned offset)
{
	return physical(APIC_ADDRESS + offset);
}

void hypervisor_faulted(unsigned vector, const u64 *frame)
{
	fail("exception %u in the hypervisor (its stack holds %#llx, %#llx)", vector, frame[0], frame[1]);
}

static void load_idt(void)
{
	extern const char interrupt_entries[];
	static u64 idt[256][2];
	struct table_pointer pointer = {sizeof(idt) - 1, address_of(idt)};

	for (size_t vector = 0; vector < ARRAY_SIZE(idt); vector++)
		idt[vector][0] = interrupt_gate(interrupt_entries + vector * ENTRY_SIZE);
	__asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void host_apic_init(void)
{
	load_idt();
	*reg(APIC_SPURIOUS) = APIC_SOFTWARE_ENABLE | VECTOR_SPURIOUS;
	*reg(APIC_LVT_LINT0) = DELIVER_EXTERNAL | DELIVER_MASKED;
	*reg(APIC_LDR) = 1U << 24;
	*reg(APIC_TPR) = 0;
	*reg(APIC_TIMER_DIVIDE) = DIVIDE_BY_ONE;
	*reg(APIC_LVT_TIMER) = VECTOR_TIMER;
}

static void pic_open(bool open)
{
	if (open == pic.open)
		return;
	pic.open = open;
	*reg(APIC_LVT_LINT0) = DELIVER_EXTERNAL | (open ? 0 : DELIVER_MASKED);
	/* This makes QEMU look at the line again. */
	*reg(APIC_TPR) = 0;
}

static bool in_service(unsigned vector)
{
	return *reg(APIC_ISR + vector / 32 * APIC_STRIDE) >> (vector % 32) & 1;
}

static void dispatch(unsigned vector)
{
	if (vector == EXCEPTION_NMI) {
		vcpus[0].nmi_pending = true;
		return;
	}
	if (pic.open && !in_service(vector)) {
		pic.vector = (int)vector;
		pic_open(false);
		return;
	}
	if (vector >= HOST_VECTOR_IOAPIC && vector < HOST_VECTOR_IOAPIC + IOAPIC_PINS)
		ioapic_raise(vector - HOST_VECTOR_IOAPIC);
	else if (vector < VECTOR_TIMER) /* a device's MSI */
		lapic_accept(&vcpus[0], vector);
	*reg(APIC_EOI) = 0;
}

static bool take(bool from_pic, bool wait)
{
	bool any = false;

	pic_open(from_pic && pic.connected && pic.vector < 0);
	for (int vector; (vector = accept_interrupt(wait && !any)) >= 0; any = true)
		dispatch((unsigned)vector);
	pic_open(pic.connected && !host_pic_asking());
	return any;
}

/* Starting QEMU's timer is slow, and an early expiry costs only an exit, so a distant one is left alone. */
volatile u32 *host_timer_prepare(u64 count)
{
	static u32 nowhere;

	timer.starting = timer.expiry && timer.expiry <= real_time() + count ? 0 : count;
	return timer.starting ? reg(APIC_TIMER_INITIAL) : &nowhere;
}

void host_after_exit(u64 entered, u64 left, bool interrupted, bool progressed)
{
	bool expired = false;

	if (timer.starting)
		timer.expiry = entered + timer.starting;
	/* A timer that expired in the hypervisor would end the next run at once, and perhaps every run after it. */
	if (timer.expiry <= left + HOST_WORK_LIMIT) {
		if (timer.expiry > left)
			*reg(APIC_TIMER_INITIAL) = 0;
		expired = timer.expiry <= real_time();
		timer.expiry = 0;
	}
	if (!interrupted && !expired)
		return;

	bool explained = take(false, false) && progressed;

	/* Only the PIC is left to blame. A stepped guest's timer always expires, so it excuses only a run that moved.
	 */
	if (interrupted && !explained) {
		pic.asking |= pic.open;
		pic_open(false);
	}
}

void host_wait(u64 ticks, bool take_from_pic)
{
	if (ticks < SHORTEST_HALT) {
		u64 passes = ticks + 1;

		__asm__ volatile("1: loop 1b" : "+c"(passes));
		take(take_from_pic, false);
		return;
	}
	/* With no time limit QEMU sleeps until a device acts, instead of spinning through empty time. */
	*reg(APIC_TIMER_INITIAL) = ticks == ~0ULL ? 0 : (u32)MIN(ticks, ~0U);
	take(take_from_pic, true);
	*reg(APIC_TIMER_INITIAL) = 0;
	timer.expiry = 0;
	take(false, false);
}

void host_pic_connect(bool connected)
{
	pic.connected = connected;
	pic.asking = false;
	pic_open(connected && pic.vector < 0);
}

bool host_pic_asking(void)
{
	return pic.asking || pic.vector >= 0;
}

int host_pic_acknowledge(void)
{
	if (pic.vector < 0)
		take(true, false);

	int vector = pic.vector;

	pic.vector = -1;
	host_pic_connect(pic.connected);
	return vector;
}
