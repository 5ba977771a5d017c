#include "sim/power/attach/emulate.h"

#include "sim/power/attach/frame.h"

#define PROGRAM 0x700
#define DECREMENTER 0x900
#define SYSTEM_CALL 0xc00
#define FACILITY_UNAVAILABLE 0xf60

#define SRR1_ILLEGAL IBM_BIT(44)
#define SRR1_PRIVILEGED IBM_BIT(45)
#define SRR1_CAUSES 0x783f0000ULL
#define MSR_SF IBM_BIT(0)
#define MSR_RI IBM_BIT(62)
#define MSR_IR_DR (IBM_BIT(58) | IBM_BIT(59))
/* HV and ME, which a partition cannot change. */
#define MSR_HV_ME (IBM_BIT(3) | IBM_BIT(51))
#define ONLY_EE_AND_RI 0x10000

#define SELF_TEST_TRAPS 3
#define FAR_OFF 100000
/* The real decrementer ticks 512 times in 1000 instructions. */
#define TIMER_TICKS 512
#define TIMER_INSTRUCTIONS 1000
#define TIMER_INSTRUCTIONS_MAX (1ULL << 30)

_Static_assert(GUEST + offsetof(struct guest_registers, toc) == GUEST_TOC, "switch.S knows this layout");

extern const char boot_entry[], image_end[];

struct power_model model;

static u32 self_test_gaps[SELF_TEST_TRAPS];
static unsigned self_test_traps;

/* A walk that has guessed wrong may lead anywhere. */
static u32 fetch(u64 address)
{
	bool in_image = address >= (uintptr_t)boot_entry && address < (uintptr_t)image_end;

	return in_image || address < GUEST ? *(const u32 *)(uintptr_t)(address & ~3ULL) : 0;
}

static struct walk walk = {.fetch = fetch};
static bool walking;

static unsigned extended_of(u32 instruction)
{
	return instruction >> 1 & 0x3ff;
}

static unsigned spr_of(u32 instruction)
{
	return (instruction >> 16 & 0x1f) | (instruction >> 6 & 0x3e0);
}

u32 divert(u32 instruction, bool hypercalls)
{
	unsigned opcode = instruction >> 26, extended = extended_of(instruction);
	bool moves = extended == MFSPR || extended == MFTB || extended == MTSPR;

	if ((opcode == 19 && extended == RFID) || (hypercalls && opcode == 17 && extended == HYPERCALL) ||
	    (opcode == 31 && (extended == MTMSRD || (moves && power_models_spr(spr_of(instruction))))))
		return (instruction & 0x03ffffff) | DIVERTED_OPCODE << 26;
	return instruction;
}

bool clock_is_exact(void)
{
	return self_test_gaps[2] - self_test_gaps[1] == SELF_TEST_GAP;
}

static void deliver(unsigned vector, u64 cause)
{
	model.srr[0] = guest.address;
	model.srr[1] = model.state | cause;
	guest.address = KERNEL_VECTORS + vector;
	power_set_state(&model, (model.state & MSR_HV_ME) | MSR_SF);
	power_deliver(&model, vector);
}

static enum power_access change_state(u64 state, u64 changing, u64 address)
{
	if (model.state & MSR_PR)
		return POWER_PRIVILEGED;
	state = (model.state & ~changing) | (state & changing);
	power_spend(&model, 1, changing != (MSR_EE | MSR_RI) || !has(&model, TRAIT_SKIPS_MTMSRD));
	power_set_state(&model, state & MSR_PR ? state | MSR_EE | MSR_IR_DR : state);
	guest.address = address;
	return POWER_ALLOWED;
}

static enum power_access call_hypervisor(void)
{
	if (model.state & MSR_PR)
		return POWER_PRIVILEGED;
	if (guest.gpr[3] == H_CEDE)
		return power_rest(&model);
	power_hypercall(&model, guest.gpr[3]);
	__real_hypercall(&guest.gpr[3]);
	return POWER_ALLOWED;
}

static enum power_access execute(u32 instruction)
{
	u64 *gpr = &guest.gpr[instruction >> 21 & 31], changeable = ~(MSR_HV_ME | SRR1_CAUSES);
	unsigned extended = extended_of(instruction);
	enum power_access access = POWER_ILLEGAL;

	if (extended == RFID)
		return change_state(model.srr[1], changeable, model.srr[0]);
	if (extended == MTMSRD)
		return change_state(*gpr, instruction & ONLY_EE_AND_RI ? MSR_EE | MSR_RI : changeable,
				    guest.address + 4);
	if (extended == WAIT)
		access = power_rest(&model);
	else if (extended == HYPERCALL)
		access = call_hypervisor();
	else if (extended == MFSPR || extended == MFTB)
		access = power_read(&model, spr_of(instruction), gpr);
	else if (extended == MTSPR)
		access = power_write(&model, spr_of(instruction), *gpr);
	if (access == POWER_ALLOWED)
		guest.address += 4;
	return access;
}

static void emulate(u32 instruction)
{
	enum power_access access = execute(instruction);

	if (access == POWER_UNAVAILABLE)
		deliver(FACILITY_UNAVAILABLE, 0);
	else if (access != POWER_ALLOWED)
		deliver(PROGRAM, access == POWER_ILLEGAL ? SRR1_ILLEGAL : SRR1_PRIVILEGED);
}

/*
 * Has the real decrementer bring the simulator back when the model's next interrupt is due, up to four instructions
 * late. Coming back early does no harm, so a distant timer is left alone: setting one is slow.
 */
static u64 timer_setting(bool has_expired)
{
	static u64 expiry;
	u64 quiet = power_quiet_instructions(&model);

	if (!has_expired && (quiet == POWER_NEVER || (quiet > FAR_OFF && expiry && expiry <= guest.entered + quiet)))
		return 0;
	quiet = MIN(quiet, TIMER_INSTRUCTIONS_MAX);
	expiry = guest.entered + quiet;
	quiet += (u64)(simulator_resumed - simulator_set_timer) / 4;
	return (quiet * TIMER_TICKS + TIMER_INSTRUCTIONS - 1) / TIMER_INSTRUCTIONS + 1;
}

static void prepare_walk(void)
{
	walking = model.needs_walk;
	if (!walking)
		return;
	walk.address = guest.address;
	walk.lr = guest.lr;
	walk.ctr = guest.ctr;
	for (unsigned i = 0; i < ARRAY_SIZE(walk.gpr); i++)
		walk.gpr[i] = guest.gpr[i];
}

u64 simulator_handle(unsigned vector)
{
	u32 gap = (u32)(guest.entered - guest.left), instruction = fetch(guest.address);

	if (self_test_traps < SELF_TEST_TRAPS) {
		self_test_gaps[self_test_traps++] = gap;
		guest.address += 4;
		return 0;
	}
	/* The clock takes in an instruction that faults, which does not complete. */
	u32 overhead = self_test_gaps[1] - (vector == DECREMENTER || vector == SYSTEM_CALL);
	bool diverted = vector == PROGRAM && instruction >> 26 == DIVERTED_OPCODE;

	model.address = guest.address;
	power_run(&model, walking ? &walk : NULL, gap > overhead ? gap - overhead : 0,
		  vector != DECREMENTER && !diverted);
	if (diverted)
		emulate(instruction);
	else if (vector != DECREMENTER)
		deliver(vector, guest.state & SRR1_CAUSES);
	unsigned due = power_interrupt(&model);

	if (due)
		deliver(due, 0);
	guest.state = model.state;
	prepare_walk();
	return timer_setting(vector == DECREMENTER);
}
