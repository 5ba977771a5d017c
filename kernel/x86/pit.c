#include "kernel/x86/pit.h"

#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/cpu.h"
#include "lib/text.h"

#define CHANNEL(number) (0x40 + (number))
#define PIT_COMMAND 0x43
#define LATCH_CHANNEL_2 0x80
#define CHANNEL_0_PERIODIC 0x34
#define CHANNEL_2_PERIODIC 0xb4

#define NMI_STATUS_CONTROL 0x61
#define NMI_SOURCES_DISABLED 0x0c
#define CHANNEL_2_GATE 0x01

#define PIC_COMMAND 0x20
#define PIC_DATA 0x21
#define SECOND_PIC_DATA 0xa1
#define ICW1_INIT 0x11
#define ICW3_CASCADE_IR2 0x04
#define ICW4_8086_AEOI 0x03
#define OCW1_ALL_MASKED 0xff
#define OCW1_ONLY_IR0 0xfe

bool pit_is_clock;

void pit_start(void)
{
	port_out(NMI_STATUS_CONTROL, (port_in(NMI_STATUS_CONTROL) & NMI_SOURCES_DISABLED) | CHANNEL_2_GATE);
	port_out(PIT_COMMAND, CHANNEL_2_PERIODIC);
	port_out(CHANNEL(2), 0);
	port_out(CHANNEL(2), 0);
}

void pit_latch(void)
{
	port_out(PIT_COMMAND, LATCH_CHANNEL_2);
}

u16 pit_count(void)
{
	u8 low = port_in(CHANNEL(2)), high = port_in(CHANNEL(2));

	return (u16) ~(high << 8 | low);
}

/* A WinChip's TSC is made of its two counters. Once they are reprogrammed RDTSC is wrong, and can hang a C6. */
void pit_choose_clock(void)
{
	pit_is_clock = text_equal(machine.vendor, "CentaurHauls") && machine.family == 5;
	if (pit_is_clock)
		machine_describe("clock", "pit");
}

u64 pit_ticks(void)
{
	static u64 counts;
	static u16 previous;
	bool enabled = interrupts_enable(false);

	pit_latch();
	u16 count = pit_count();
	u64 now = counts += (u16)(count - previous);

	previous = count;
	interrupts_enable(enabled);
	return now * (u32)(ticks_per_second / PIT_HZ);
}

bool pit_timer_start(u64 period_ticks)
{
	u64 counts = period_ticks / (ticks_per_second / PIT_HZ + 1);
	u16 divisor = (u16)MIN(MAX(counts, 2), 0xffff);

	port_out(PIT_COMMAND, CHANNEL_0_PERIODIC);
	port_out(CHANNEL(0), (u8)divisor);
	port_out(CHANNEL(0), (u8)(divisor >> 8));
	port_out(PIC_COMMAND, ICW1_INIT);
	port_out(PIC_DATA, VECTOR_PIT);
	port_out(PIC_DATA, ICW3_CASCADE_IR2);
	port_out(PIC_DATA, ICW4_8086_AEOI);
	port_out(PIC_DATA, OCW1_ONLY_IR0);
	return port_in(PIC_DATA) == OCW1_ONLY_IR0;
}

void pic_mask_all(void)
{
	port_out(PIC_DATA, OCW1_ALL_MASKED);
	port_out(SECOND_PIC_DATA, OCW1_ALL_MASKED);
}
