#include "kernel/x86/apic.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/register.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/layout.h"

#define CPUID_1_EDX_APIC BIT(9)
#define APIC_BASE_EXTD BIT(10)
#define APIC_BASE_EN BIT(11)
#define USUAL_ADDRESS 0xfee00000
#define SVR_SOFTWARE_ENABLE 0x100
#define ICR_LEVEL_ASSERT 0x4000
#define ICR_SEND_PENDING 0x1000
#define CPUID_1_ECX_X2APIC BIT(21)

enum choice {
	AS_FOUND,
	FORCED_ON,
	AS_X2APIC,
};

OPTION("lapic", "auto|force|x2apic", "Keep firmware's mode, switch on an APIC that it left off, or switch to x2APIC");

static const char *obstacle = "the local APIC is not set up";
static uintptr_t address = USUAL_ADDRESS;
static bool x2apic;

const char *apic_obstacle(void)
{
	return obstacle;
}

volatile u32 *apic_address(u32 offset)
{
	return x2apic ? NULL : (volatile u32 *)(address + offset);
}

u32 apic_msr(u32 offset)
{
	return 0x800 + offset / 16;
}

u32 apic_read(u32 offset)
{
	return x2apic ? (u32)register_read(apic_msr(offset)) : *(volatile u32 *)(address + offset);
}

void apic_write(u32 offset, u32 value)
{
	if (x2apic)
		register_write(apic_msr(offset), value);
	else
		*(volatile u32 *)(address + offset) = value;
}

u32 apic_id(void)
{
	return x2apic ? apic_read(APIC_ID) : apic_read(APIC_ID) >> 24;
}

void apic_send(u32 id, u32 command)
{
	if (x2apic) {
		/* A WRMSR to the x2APIC does not wait for earlier stores, which the other CPU may need. */
		__asm__ volatile("mfence; lfence" ::: "memory");
		register_write(apic_msr(APIC_ICR), (u64)id << 32 | command | ICR_LEVEL_ASSERT);
		return;
	}
	for (unsigned tries = 0; tries < 100000 && (apic_read(APIC_ICR) & ICR_SEND_PENDING); tries++)
		cpu_relax();
	apic_write(APIC_ICR_HIGH, id << 24);
	apic_write(APIC_ICR, command | ICR_LEVEL_ASSERT);
}

void apic_end_of_interrupt(void)
{
	if (!obstacle)
		apic_write(APIC_EOI, 0);
}

/* An xAPIC cannot address a CPU whose id is above 254. */
static bool x2apic_wanted(enum choice choice)
{
	bool wanted = choice == AS_X2APIC;
	struct acpi_cpu cpu = {0};

	while (!wanted && acpi_next_cpu(&cpu))
		wanted = cpu.id > XAPIC_LAST_ID;
	return wanted;
}

static bool enter_x2apic(u64 base)
{
	if ((cpuid(1, 0).ecx & CPUID_1_ECX_X2APIC) &&
	    register_try_write(IA32_APIC_BASE, base | APIC_BASE_EXTD) == NO_FAULT)
		return true;
	machine_note("this CPU has no x2APIC mode, so the local APIC stays an xAPIC");
	return false;
}

/* The Pentium has no base register, and so no way to switch its APIC back on. */
static bool read_base(u64 *base)
{
	return machine.family >= 6 && register_try_read(IA32_APIC_BASE, base) == NO_FAULT;
}

/* A switched-off APIC vanishes from CPUID. */
static const char *find(void)
{
	static const char *const choices[] = {"auto", "force", "x2apic"};
	enum choice choice = option_choice("lapic", choices, ARRAY_SIZE(choices));
	u64 base = 0;
	bool has_base = read_base(&base);

	if (has_base && !(base & APIC_BASE_EN)) {
		if (choice == AS_FOUND)
			return "the local APIC is absent, or firmware has switched it off; lapic=force switches it on";
		base = (base & 0xfff) | USUAL_ADDRESS | APIC_BASE_EN;
		register_try_write(IA32_APIC_BASE, base);
	}
	if (!(cpuid(1, 0).edx & CPUID_1_EDX_APIC))
		return "this CPU has no local APIC";
	if (has_base)
		address = (uintptr_t)(base & ~0xfffULL);
	x2apic = (base & APIC_BASE_EXTD) || (x2apic_wanted(choice) && enter_x2apic(base));
	return NULL;
}

bool apic_can_reach(u32 id)
{
	return !obstacle && (x2apic || id <= XAPIC_LAST_ID);
}

static void set_up(void)
{
	apic_write(APIC_SVR, SVR_SOFTWARE_ENABLE | VECTOR_SPURIOUS);
	apic_write(APIC_TPR, 0);
	apic_write(APIC_LVT_TIMER, APIC_LVT_MASKED | VECTOR_TIMER);
	apic_write(APIC_LVT_LINT0, APIC_LVT_MASKED | VECTOR_SPURIOUS);
}

void apic_start(void)
{
	obstacle = find();
	machine_describe("apic", "%s", obstacle ? "none" : x2apic ? "x2apic" : "xapic");
	if (!obstacle)
		set_up();
}

/* INIT leaves the mode alone, and firmware need not have given every CPU the same. */
bool apic_join(void)
{
	u64 base = 0;

	if (read_base(&base) && x2apic != ((base & APIC_BASE_EXTD) != 0)) {
		/* The only way back from x2APIC mode is through "off". */
		if (!x2apic)
			register_try_write(IA32_APIC_BASE, base & ~(APIC_BASE_EXTD | APIC_BASE_EN));
		if (register_try_write(IA32_APIC_BASE, base ^ APIC_BASE_EXTD) != NO_FAULT)
			return false;
	}
	set_up();
	return true;
}

/* The LVT entries stay masked while the SVR disables the APIC, so the SVR is restored before them. */
static const u32 settings[] = {
	APIC_ID, APIC_SVR, APIC_TPR, APIC_LVT_LINT0, APIC_LVT_LINT1, APIC_LVT_TIMER, APIC_TIMER_INITIAL_COUNT};

static struct {
	bool valid, has_base;
	unsigned cpu;
	u64 base;
	u32 version, settings[ARRAY_SIZE(settings)];
} saved;

/* Each read may be an exit, and what was saved of this CPU before has been put back since. */
void apic_save(void)
{
	if (saved.valid && saved.cpu == cpu_index())
		return;
	saved.valid = true;
	saved.cpu = cpu_index();
	saved.has_base = read_base(&saved.base);
	if (obstacle)
		return;
	saved.version = apic_read(APIC_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		saved.settings[i] = apic_read(settings[i]);
}

/* The modes follow each other in one order: off, xAPIC, x2APIC, off. Some APICs stay off until a reset. */
static bool restore_base(void)
{
	u64 base = register_read(IA32_APIC_BASE);

	if (base == saved.base)
		return true;
	if (base & APIC_BASE_EXTD)
		register_try_write(IA32_APIC_BASE, base & ~(APIC_BASE_EXTD | APIC_BASE_EN));
	register_try_write(IA32_APIC_BASE, saved.base & ~APIC_BASE_EXTD);
	register_try_write(IA32_APIC_BASE, saved.base);
	return register_read(IA32_APIC_BASE) == saved.base && (obstacle || apic_read(APIC_VERSION) == saved.version);
}

bool apic_restore(void)
{
	if (saved.has_base && !restore_base()) {
		obstacle = "the local APIC was switched off";
		return false;
	}
	for (size_t i = 0; !obstacle && i < ARRAY_SIZE(settings); i++)
		if (apic_read(settings[i]) != saved.settings[i])
			apic_write(settings[i], saved.settings[i]);
	return true;
}
