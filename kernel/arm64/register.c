/* System registers, by number. mrs and msr hold the number in the instruction, so there is code for each. */
#include "kernel/arm64/memory.h"
#include "kernel/arm64/trap.h"

#define PMSELR_EL0 SYSREG(3, 3, 9, 12, 5)

#define ACCESS_OPCODE_MASK 0xffd00000
#define ACCESS_OPCODE 0xd5100000
#define ACCESS_READS BIT(21)

struct attempt {
	u64 value, fault;
};

struct attempt accessor_try(const void *accessor, u64 value);
extern const char accessor_try_return[];

/* A write to a control is sure to have taken effect only after an isb. */
static struct accessor {
	u32 read[2], write[3];
} accessors[SYSREG_LAST + 1 - SYSREG_FIRST] __attribute__((aligned(PAGE_SIZE)));

void accessors_build(void)
{
	for (u32 number = SYSREG_FIRST; number <= SYSREG_LAST; number++)
		accessors[number - SYSREG_FIRST] =
			(struct accessor){{encode_mrs(0, number), INSTRUCTION_RET},
					  {encode_msr(number, 1), INSTRUCTION_ISB, INSTRUCTION_RET}};
	memory_make_code(accessors, sizeof(accessors));
}

static bool is_register(u32 number)
{
	return number - SYSREG_FIRST < ARRAY_SIZE(accessors);
}

static const struct accessor *accessor_of(u32 number)
{
	if (!is_register(number))
		__builtin_trap();
	return &accessors[number - SYSREG_FIRST];
}

const void *register_reader(u32 number)
{
	return accessor_of(number)->read;
}

const void *register_writer(u32 number)
{
	return accessor_of(number)->write;
}

static u64 read_plain(u32 number)
{
	return ((u64(*)(void))(uintptr_t)register_reader(number))();
}

/* Returns the plain number, once PMSELR is written if this one asks for that. */
static u32 aim(u32 number)
{
	if (number > SYSREG_LAST) {
		msr(pmselr_el0, SYSREG_SELECTION(number));
		isb();
	}
	return number & SYSREG_LAST;
}

u64 register_read(u32 number)
{
	return read_plain(aim(number));
}

void register_write(u32 number, u64 value)
{
	((void (*)(u32, u64))(uintptr_t)register_writer(aim(number)))(number, value);
}

static struct attempt try_access(u32 number, bool writes, u64 value)
{
	struct attempt aimed = {0, is_register(number & SYSREG_LAST) ? NO_FAULT : FAULT_UNDEFINED};

	if (!aimed.fault && number > SYSREG_LAST)
		aimed = accessor_try(register_writer(PMSELR_EL0), SYSREG_SELECTION(number));
	if (aimed.fault)
		return aimed;
	const struct accessor *accessor = accessor_of(number & SYSREG_LAST);

	return accessor_try(writes ? accessor->write : accessor->read, value);
}

fault_code register_try_read(u32 number, u64 *value)
{
	struct attempt attempt = try_access(number, false, 0);

	*value = attempt.value;
	return (fault_code)attempt.fault;
}

fault_code register_try_write(u32 number, u64 value)
{
	return (fault_code)try_access(number, true, value).fault;
}

u64 direct_read(u32 number)
{
	return read_plain(number);
}

fault_code direct_try_read(u32 number, u64 *value)
{
	return register_try_read(number, value);
}

/* These two faults come only from an instruction that could be fetched. */
bool fault_is_refused_access(fault_code fault, uintptr_t address)
{
	return (fault == FAULT_UNDEFINED || fault == FAULT_TRAPPED_ACCESS) &&
	       (*(const u32 *)address & ACCESS_OPCODE_MASK) == ACCESS_OPCODE;
}

bool register_catch(struct trap_frame *frame, fault_code fault)
{
	last_refusal.instruction = NULL;
	if (fault_is_refused_access(fault, frame->address)) {
		u32 instruction = *(const u32 *)frame->address, gpr = instruction % 32;
		bool writes = !(instruction & ACCESS_READS);

		last_refusal = (struct refusal){writes ? "msr" : "mrs",
						writes && gpr < ARRAY_SIZE(frame->x) ? frame->x[gpr] : 0,
						(u32)bit_field(instruction, 20, 5), writes};
	}
	if (frame->lr != (uintptr_t)accessor_try_return || frame->address - (uintptr_t)accessors >= sizeof(accessors))
		return false;
	frame->x[3] = fault;
	frame->address = frame->lr;
	return true;
}
