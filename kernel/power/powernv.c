/* Bare metal, in hypervisor state, on OPAL. */
#include "kernel/power/cpu.h"
#include "kernel/power/firmware.h"
#include "kernel/power/memory.h"
#include "kernel/time.h"

#define OPAL_CONSOLE_WRITE 1
#define OPAL_RTC_READ 3
#define OPAL_CEC_POWER_DOWN 5
#define OPAL_CEC_REBOOT 6
#define OPAL_POLL_EVENTS 10
#define OPAL_REINIT_CPUS 70
#define OPAL_CONSOLE_FLUSH 117

#define OPAL_BUSY (-2)
#define OPAL_PARTIAL (-3)
#define OPAL_BUSY_EVENT (-12)
#define OPAL_WRONG_STATE (-14)

#define REINIT_BIG_ENDIAN 1
#define REINIT_HASH 4

#define SPR_SDR1 25
#define SPR_LPCR 318
#define SPR_LPID 319
#define SPR_PTCR 464
#define SPR_PSSCR 855
#define PVR_POWER9 0x4e

#define PSSCR_LIGHTEST 0x300
#define INSTRUCTION_STOP 0x4c0002e4

/* These LPCR bits give little-endian, translated and radix modes, and the hypervisor's own interrupts. */
#define LPCR_UNWANTED 0xe000000007d00003ULL
/* External interrupts are held off in hypervisor state, and otherwise use SRR0 and SRR1. */
#define LPCR_WANTED 0x18

#define HASH_TABLE_SIZE 0x40000
#define PARTITION_TABLE_SIZE 0x10000
#define PARTITION_TABLE_CODE 4

extern u64 boot_entry[];

static u64 (*hash_table)[8][2];

/* OPAL does its slow work only while it is polled. */
static s64 call_patiently(u64 token, u64 first, u64 second, u64 seconds)
{
	for (u64 started = ticks_now();;) {
		s64 status = opal_call(token, first, second, 0);

		if ((status != OPAL_BUSY && status != OPAL_BUSY_EVENT && status != OPAL_PARTIAL &&
		     status != OPAL_WRONG_STATE) ||
		    ticks_now() - started > seconds * ticks_per_second)
			return status;
		opal_call(OPAL_POLL_EVENTS, 0, 0, 0);
	}
}

static void release_waiting_threads(volatile u64 *head)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): kexec leaves a copy of the head at address 0. */
	head[HEAD_OPAL_BASE / 8] = firmware.opal_base;
	__asm__ volatile("sync");
	head[HEAD_OPAL_ENTRY / 8] = firmware.opal_entry;
	__asm__ volatile("sync");
}

/* Each table must be aligned to its size. */
static void make_hash_table(bool has_partition_table)
{
	uintptr_t table = (uintptr_t)memory_take_aligned(HASH_TABLE_SIZE + PARTITION_TABLE_SIZE, HASH_TABLE_SIZE);
	u64 *partitions = (u64 *)(table + HASH_TABLE_SIZE);

	hash_table = (void *)table;
	partitions[0] = table;
	__asm__ volatile("ptesync" ::: "memory");
	register_write(SPR_LPID, 0);
	if (has_partition_table)
		register_write(SPR_PTCR, (uintptr_t)partitions | PARTITION_TABLE_CODE);
	else
		register_write(SPR_SDR1, table);
}

/* skiboot hands over with MSR[ME] clear, where a machine check stops the machine. mtmsrd cannot set that bit. */
static void take_machine_checks(void)
{
	u64 next;

	__asm__ volatile("mtsrr1 %1; bl 1f; 1: mflr %0; addi %0, %0, 2f - 1b; mtsrr0 %0; rfid; 2:"
			 : "=&b"(next)
			 : "r"(msr_read() | MSR_ME)
			 : "lr", "memory");
}

/* petitboot is little-endian, and OPAL changes that only once it has every other thread back. */
static void start(void)
{
	bool isa_3 = machine.model >= PVR_POWER9;

	release_waiting_threads(NULL);
	release_waiting_threads(boot_entry);
	s64 status = call_patiently(OPAL_REINIT_CPUS, REINIT_BIG_ENDIAN | (isa_3 ? REINIT_HASH : 0), 0, 5);

	if (status)
		machine_note("OPAL_REINIT_CPUS gave %lld: interrupts may still be little-endian", status);
	register_write(SPR_LPCR, (register_read(SPR_LPCR) & ~LPCR_UNWANTED) | LPCR_WANTED);
	make_hash_table(isa_3);
	take_machine_checks();
}

static size_t write(const char *text, size_t size)
{
	u64 length = size;
	s64 status = opal_call(OPAL_CONSOLE_WRITE, firmware.terminal, (uintptr_t)&length, (uintptr_t)text);

	/* With interrupts held off, nothing else drains OPAL's buffer. */
	if (opal_call(OPAL_CONSOLE_FLUSH, firmware.terminal, 0, 0) || status)
		opal_call(OPAL_POLL_EVENTS, 0, 0, 0);
	return status && status != OPAL_PARTIAL ? 0 : length;
}

/* The lightest stop state goes on at the next instruction. POWER8 has none such, so it spins. */
static void idle(void)
{
	if (machine.model < PVR_POWER9)
		return;
	mtspr(SPR_PSSCR, PSSCR_LIGHTEST);
	__asm__ volatile(".long %0" : : "i"(INSTRUCTION_STOP) : "memory");
}

/* OPAL gives two BCD digits a byte, from the century down. */
static void read_date(u32 date[7])
{
	u32 day = 0;
	u64 time = 0;

	call_patiently(OPAL_RTC_READ, (uintptr_t)&day, (uintptr_t)&time, 1);
	u64 digits = (u64)day << 32 | time >> 32;

	for (unsigned i = 0; i < 14; i++, digits <<= 4) {
		u32 *field = &date[i < 4 ? 0 : i / 2 - 1];

		*field = *field * 10 + (u32)(digits >> 60);
	}
}

static void end(enum ending ending)
{
	call_patiently(OPAL_CONSOLE_FLUSH, firmware.terminal, 0, 10);
	if (ending == END_HALT ||
	    call_patiently(ending == END_REBOOT ? OPAL_CEC_REBOOT : OPAL_CEC_POWER_DOWN, 0, 0, 10))
		return;
	for (;;)
		opal_call(OPAL_POLL_EVENTS, 0, 0, 0);
}

static bool map(u64 hash, u64 high, u64 low)
{
	u64(*group)[2] = hash_table[hash % (HASH_TABLE_SIZE / sizeof(*hash_table))];

	for (unsigned i = 0; i < ARRAY_SIZE(*hash_table); i++) {
		if (!group[i][0]) {
			group[i][1] = low;
			group[i][0] = high;
			__asm__ volatile("ptesync" ::: "memory");
			return true;
		}
	}
	return false;
}

const struct platform platform_powernv = {"powernv", start, write, idle, read_date, end, map};
