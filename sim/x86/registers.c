/* Each CPU's table of MSRs, and the instructions that reach it. */
#include "sim/x86/machine.h"

struct msr_range {
	u32 first, last;
};

/* These ranges hold some vendor's PMU registers. One that this model lacks must fault, where QEMU would read 0. */
static const struct msr_range modelled[] = {
	{0x11, 0x13},		  /* P5 */
	{0x34, 0x34},		  /* SMI count */
	{0x40, 0x47},		  /* LBR, from */
	{0x60, 0x67},		  /* to */
	{0x8b, 0x8b},		  /* microcode level */
	{0xc1, 0xcc},		  /* counters */
	{0x186, 0x197},		  /* selects */
	{0x1a0, 0x1a0},		  /* MISC_ENABLE */
	{0x1c8, 0x1c9},		  /* LBR select and top of stack */
	{0x1d9, 0x1d9},		  /* DEBUGCTL */
	{0x300, 0x31f},		  /* fixed and Netburst counters */
	{0x329, 0x329},		  /* metrics */
	{0x345, 0x345},		  /* capabilities */
	{0x360, 0x37f},		  /* CCCRs */
	{0x38d, 0x393},		  /* global registers */
	{0x3a0, 0x3e1},		  /* ESCRs */
	{0x3f1, 0x3f2},		  /* PEBS */
	{0x4c1, 0x4cc},		  /* full-width aliases */
	{0x600, 0x600},		  /* DS area */
	{0x680, 0x69f},		  /* LBR, from */
	{0x6c0, 0x6df},		  /* to */
	{0xdc0, 0xddf},		  /* info */
	{0x1200, 0x121f},	  /* architectural LBR, info */
	{0x14ce, 0x14cf},	  /* control and depth */
	{0x1500, 0x151f},	  /* from */
	{0x1600, 0x161f},	  /* to */
	{0x1900, 0x19ff},	  /* version 6 aliases */
	{0xc000010e, 0xc000010f}, /* LbrExtV2 */
	{0xc0000300, 0xc0000303}, /* PerfMonV2 */
	{0xc0010000, 0xc0010007}, /* AMD legacy */
	{0xc001001f, 0xc001001f}, /* NB_CFG */
	{0xc0010200, 0xc001020f}, /* AMD core extension */
	{0xc0010300, 0xc001031f}, /* LbrExtV2 entries */
	{0xc0011020, 0xc0011020}, /* LS_CFG */
	{0xc0011029, 0xc0011029}, /* DE_CFG */
	{0xc0011030, 0xc001103d}, /* IBS */
};

/* Every kernel writes these registers just to run, so guard=1 allows them. */
static const struct msr_range housekeeping[] = {
	{0x1b, 0x1b},		  /* APIC base */
	{0x800, 0x83f},		  /* x2APIC */
	{0xc0000080, 0xc0000080}, /* EFER */
	{0xc0000100, 0xc0000103}, /* FS and GS bases, TSC_AUX */
};

/* The ranges are in order. */
static bool in_ranges(u32 msr, const struct msr_range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (msr <= ranges[i].last)
			return msr >= ranges[i].first;
	return false;
}

bool sim_models_msr(u32 msr)
{
	return in_ranges(msr, modelled, ARRAY_SIZE(modelled));
}

static unsigned msr_position(const struct sim_cpu *cpu, u32 number)
{
	unsigned position = 0;

	while (position < cpu->msr_count && cpu->msrs[position].number != number)
		position++;
	return position;
}

struct msr *find_msr(struct sim_cpu *cpu, u32 number)
{
	unsigned position = msr_position(cpu, number);

	return position < cpu->msr_count ? &cpu->msrs[position] : NULL;
}

static u64 *find_in_banks(const struct sim_cpu *cpu, u32 number)
{
	for (const struct bank *bank = cpu->banks; bank < cpu->banks + cpu->bank_count; bank++) {
		u32 offset = number - bank->first;

		if (offset < bank->count * bank->stride && offset % bank->stride == 0)
			return &bank->values[offset / bank->stride];
	}
	return NULL;
}

bool sim_kernel_may_write(const struct sim_cpu *cpu, u32 msr)
{
	unsigned position = msr_position(cpu, msr);

	if (position < cpu->msr_count)
		return cpu->msrs[position].role != ROLE_FOREIGN;
	return find_in_banks(cpu, msr) || in_ranges(msr, housekeeping, ARRAY_SIZE(housekeeping));
}

void add_counters(struct sim_cpu *cpu, u64 set, unsigned width)
{
	cpu->present |= set;
	for_each_in_set(index, set)
		cpu->counters[index].width = width;
}

struct msr *add_msr(struct sim_cpu *cpu, u32 number, enum role role, enum write_rule rule, u64 *storage, u64 writable)
{
	unsigned position = cpu->msr_count++;

	cpu->msrs[position] = (struct msr){
		.number = number,
		.role = role,
		.rule = rule,
		.storage = storage ? storage : &cpu->msr_values[position],
		.writable = writable,
	};
	return &cpu->msrs[position];
}

void add_counter_msr(struct sim_cpu *cpu, u32 number, u64 counter, enum write_rule rule)
{
	struct counter *owner = &cpu->counters[counter];

	add_msr(cpu, number, ROLE_COUNTER, rule, &owner->value, counter_mask(owner))->counter = owner;
}

void add_select_msr(struct sim_cpu *cpu, u32 number, u64 counter, enum write_rule rule, u64 writable)
{
	struct counter *owner = &cpu->counters[counter];

	add_msr(cpu, number, ROLE_SELECT, rule, &owner->select, writable)->counter = owner;
}

void add_bank(struct sim_cpu *cpu, struct bank bank)
{
	cpu->banks[cpu->bank_count++] = bank;
}

void add_switch(struct sim_cpu *cpu, const u64 *storage, u64 bits)
{
	cpu->switches[cpu->switch_count++] = (struct facility_switch){storage, bits};
}

void choose_counter(struct sim_cpu *cpu, struct access *access, u64 counter)
{
	access->counter = counter < COUNTER_SLOTS && (cpu->present & BIT(counter)) ? &cpu->counters[counter] : NULL;
}

static enum sim_outcome write_msr(const struct msr *msr, u64 value)
{
	if (msr->rule == WRITE_FAULTS || (msr->rule == WRITE_STRICT && (value & ~msr->writable)))
		return SIM_GENERAL_PROTECTION;
	if (msr->rule == WRITE_SIGN_EXTENDED)
		value = value & BIT(31) ? value | ~low_bits(32) : value & low_bits(32);
	value &= msr->writable;
	if (msr->role == ROLE_STATUS_CLEAR)
		*msr->storage &= ~value;
	else if (msr->role == ROLE_STATUS_SET)
		*msr->storage |= value;
	else
		*msr->storage = (*msr->storage & ~msr->writable) | value;
	if (msr->role == ROLE_COUNTER)
		msr->counter->value &= counter_mask(msr->counter);
	return SIM_DONE;
}

static enum sim_outcome take_effect(struct access *access)
{
	const struct msr *msr = access->msr;

	switch (access->kind) {
	case ACCESS_RDMSR:
		if (!msr)
			return SIM_GENERAL_PROTECTION;
		access->value = msr->role == ROLE_STATUS_CLEAR || msr->role == ROLE_STATUS_SET ? 0 : *msr->storage;
		return SIM_DONE;
	case ACCESS_WRMSR:
		return msr ? write_msr(msr, access->value) : SIM_GENERAL_PROTECTION;
	case ACCESS_RDPMC:
		if (!access->counter)
			return SIM_GENERAL_PROTECTION;
		access->value = access->counter->value;
		return SIM_DONE;
	case ACCESS_APIC_READ:
	case ACCESS_APIC_WRITE:
		return SIM_DONE;
	default:
		return SIM_NOT_MODELLED;
	}
}

static enum sim_outcome perform(struct sim_cpu *cpu, struct access *access)
{
	bool is_instruction = access->cost;

	CALL_LAYERS(cpu, before, access);
	if (!access->settled)
		access->outcome = take_effect(access);
	if (access->outcome != SIM_DONE)
		return access->outcome;
	CALL_LAYERS(cpu, after, access);
	if (access->kind == ACCESS_WRMSR)
		reprogram(cpu);
	if (is_instruction)
		retire_trapped(cpu, STEP_ACCESS, access->cost);
	return SIM_DONE;
}

static enum sim_outcome access_msr(struct sim_cpu *cpu, enum access_kind kind, u32 number, u64 *value, u64 cost)
{
	const struct msr *msr = find_msr(cpu, number);
	struct access access = {.kind = kind, .address = number, .value = *value, .cost = cost};
	struct msr banked;

	if (!msr && !sim_models_msr(number))
		return SIM_NOT_MODELLED;
	if (!msr) {
		banked = (struct msr){number, ROLE_FACILITY, WRITE_STRICT, find_in_banks(cpu, number), ~0ULL, NULL};
		msr = banked.storage ? &banked : NULL;
	}
	if (msr) {
		if (msr->role == ROLE_FACILITY)
			cpu->layers = cpu->machine->layers;
		access.msr = msr;
		access.previous = *msr->storage;
		access.counter = msr->role == ROLE_COUNTER ? msr->counter : NULL;
	}
	perform(cpu, &access);
	*value = access.value;
	return access.outcome;
}

enum sim_outcome sim_rdmsr(struct sim_cpu *cpu, u32 msr, u64 *value)
{
	*value = 0;
	return access_msr(cpu, ACCESS_RDMSR, msr, value, cpu->machine->costs.rdmsr);
}

enum sim_outcome sim_wrmsr(struct sim_cpu *cpu, u32 msr, u64 value)
{
	return access_msr(cpu, ACCESS_WRMSR, msr, &value, cpu->machine->costs.wrmsr);
}

enum sim_outcome sim_switch_msr(struct sim_cpu *cpu, u32 msr, bool write, u64 *value)
{
	return access_msr(cpu, write ? ACCESS_WRMSR : ACCESS_RDMSR, msr, value, 0);
}

enum sim_outcome sim_rdpmc(struct sim_cpu *cpu, u64 rcx, u64 *value)
{
	u32 index = (u32)rcx;
	struct access access = {
		.kind = ACCESS_RDPMC, .address = index, .above_address = rcx >> 32, .cost = cpu->machine->costs.rdpmc};

	if (index < FIRST_FIXED)
		choose_counter(cpu, &access, index);
	perform(cpu, &access);
	*value = access.value;
	return access.outcome;
}

static enum sim_outcome access_device(struct sim_cpu *cpu, enum access_kind kind, u32 address, u32 *value)
{
	struct access access = {.kind = kind, .address = address, .value = *value, .cost = cpu->machine->costs.apic};

	perform(cpu, &access);
	*value = (u32)access.value;
	return access.outcome;
}

void sim_apic_peek(const struct sim_cpu *cpu, u32 offset, u32 *value)
{
	CALL_LAYERS(cpu, apic_value, offset, value);
}

void sim_apic_read(struct sim_cpu *cpu, u32 offset, u32 *value)
{
	sim_apic_peek(cpu, offset, value);
	access_device(cpu, ACCESS_APIC_READ, offset, value);
}

void sim_apic_write(struct sim_cpu *cpu, u32 offset, u32 value)
{
	access_device(cpu, ACCESS_APIC_WRITE, offset, &value);
}

enum sim_outcome sim_pci_read(struct sim_cpu *cpu, u32 address, u32 *value)
{
	*value = 0;
	return access_device(cpu, ACCESS_PCI_READ, address, value);
}

enum sim_outcome sim_pci_write(struct sim_cpu *cpu, u32 address, u32 value)
{
	return access_device(cpu, ACCESS_PCI_WRITE, address, &value);
}
