/*
 * The model of PEBS, in formats 0 to 5. An overflow arms its counter, and the next event makes the record. Any event
 * will do. The fields for a memory access and for TSX stay 0.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 17.4.9, 18.4.4 and 18.8.1.1, for formats 0 and 1. Linux 6.12,
 * arch/x86/events/intel/ds.c and asm/perf_event.h, for the later ones.
 */
#include "sim/x86/families/pebs.h"

#include "sim/x86/families/intel.h"
#include "sim/x86/families/lbr.h"

#define CAPABILITIES_TRAP_AND_REGISTERS 0xc0ULL
#define CAPABILITIES_FORMAT_SHIFT 8
#define CAPABILITIES_BASELINE BIT(14)
#define DATA_CFG_BITS 0xff00000fULL
#define SIZE_SHIFT 48
#define MEMORY_WORDS 4
/* A record takes this part of the time of an interrupt's delivery. */
#define RECORDS_TO_AN_INTERRUPT 4

/* Format 4's debug store has reset values for eight general counters and four fixed ones. */
static u64 able_counters(const struct sim_cpu *cpu)
{
	static const u64 by_format[] = {0x1, 0xf, 0xf, 0xf, 0xf000000ff, ~0ULL};

	return cpu->present & by_format[cpu->machine->pebs];
}

static void add_adaptive_controls(struct sim_cpu *cpu, struct pebs *pebs)
{
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |= CAPABILITIES_BASELINE;
	add_msr(cpu, MSR_PEBS_DATA_CFG, ROLE_FACILITY, WRITE_STRICT, &pebs->data_config, DATA_CFG_BITS);
	for_each_register(msr, cpu, ROLE_SELECT)
		msr->writable |= PERFEVTSEL_ADAPTIVE;
	for_each_in_set(fixed, cpu->present >> FIRST_FIXED)
		find_msr(cpu, IA32_FIXED_CTR_CTRL)->writable |= FIXED_CTRL_ADAPTIVE(fixed);
}

static void boot(struct sim_cpu *cpu)
{
	struct pebs *pebs = &cpu->pebs;

	if (!cpu->machine->has_pebs)
		return;
	*find_msr(cpu, IA32_MISC_ENABLE)->storage &= ~MISC_PEBS_UNAVAILABLE;
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |=
		CAPABILITIES_TRAP_AND_REGISTERS | cpu->machine->pebs << CAPABILITIES_FORMAT_SHIFT;
	add_msr(cpu, IA32_PEBS_ENABLE, ROLE_FACILITY, WRITE_STRICT, &pebs->enable, able_counters(cpu));
	add_msr(cpu, IA32_DS_AREA, ROLE_FACILITY, WRITE_STRICT, &pebs->store, ~0ULL);
	add_switch(cpu, &pebs->enable, ~0ULL);
	if (cpu->machine->pebs >= FIRST_ADAPTIVE_FORMAT)
		add_adaptive_controls(cpu, pebs);
}

static void program(struct sim_cpu *cpu)
{
	if (cpu->pebs.enable)
		cpu->counter_needs |= SIM_NEED_RECORDS;
}

static void disarm(struct sim_cpu *cpu, struct access *access)
{
	cpu->pebs.armed &= cpu->pebs.enable;
	if (is_write(access, ROLE_COUNTER))
		cpu->pebs.armed &= ~BIT(counter_index(cpu, access->counter));
}

static void arm(struct sim_cpu *cpu, struct overflow *overflow)
{
	cpu->pebs.armed |= cpu->pebs.enable & BIT(overflow->counter);
}

/* Only a run of one instruction tells which it was. A longer run's record is skewed to its end. */
static void note_address(struct sim_cpu *cpu, const struct step *step)
{
	struct pebs *pebs = &cpu->pebs;

	if (step->retired)
		pebs->eventing = step->retired == 1 ? pebs->address : cpu->next_address;
	if (step->kind == STEP_RUN)
		pebs->address = cpu->next_address;
}

/* An armed counter is single-stepped. */
static u64 budget(const struct sim_cpu *cpu)
{
	const struct pebs *pebs = &cpu->pebs;
	u64 instructions = SIM_NEVER;

	for_each_in_set(index, pebs->enable & cpu->running) {
		const struct counter *counter = &cpu->counters[index];
		u64 events = pebs->armed & BIT(index) ? 0 : counter_mask(counter) - counter->value;

		if (counter->config.rings & BIT(cpu->ring))
			instructions = MIN(instructions, instructions_past(cpu, counter, events));
	}
	return instructions;
}

static u64 due_counters(const struct sim_cpu *cpu)
{
	u64 due = 0;

	for_each_in_set(index, cpu->pebs.armed)
		if (cpu->counters[index].value > cpu->pebs.shadow)
			due |= BIT(index);
	return due;
}

bool sim_record_due(struct sim_cpu *cpu, u64 next_address)
{
	cpu->pebs.address = next_address;
	return due_counters(cpu);
}

static void add(struct record *record, u64 word)
{
	record->words[record->length++] = word;
}

static void add_registers(struct record *record, const struct sim_guest *guest, bool adaptive)
{
	static const u8 old_order[] = {0, 3, 1, 2, 6, 7, 5, 4}; /* AX, BX, CX, DX, SI, DI, BP, SP */

	add(record, guest->flags);
	add(record, guest->address);
	for (unsigned i = 0; i < ARRAY_SIZE(guest->registers); i++)
		add(record, guest->registers[!adaptive && i < sizeof(old_order) ? old_order[i] : i]);
}

/* Each format adds to the last. Before format 3, the status is the global one and may name other counters too. */
static void lay_out_fixed(const struct sim_cpu *cpu, const struct sim_guest *guest, struct record *record)
{
	static const u8 lengths[] = {18, 22, 24, 25};

	add_registers(record, guest, false);
	record->words[18] = cpu->machine->pebs == 3 ? record->counters : cpu->status;
	record->words[22] = cpu->pebs.eventing;
	record->words[24] = guest->tsc;
	record->length = lengths[cpu->machine->pebs];
}

static bool wants_groups(const struct sim_cpu *cpu, u64 counters)
{
	for_each_in_set(index, counters)
		if (index < FIRST_FIXED ? cpu->counters[index].select & PERFEVTSEL_ADAPTIVE
					: cpu->fixed_control & FIXED_CTRL_ADAPTIVE(index - FIRST_FIXED))
			return true;
	return false;
}

static void lay_out_adaptive(const struct sim_cpu *cpu, const struct sim_guest *guest, struct record *record)
{
	u64 groups = wants_groups(cpu, record->counters) ? cpu->pebs.data_config : 0;

	add(record, groups);
	add(record, cpu->pebs.eventing);
	add(record, record->counters);
	add(record, guest->tsc);
	if (groups & DATA_CFG_MEMORY)
		record->length += MEMORY_WORDS;
	if (groups & DATA_CFG_REGISTERS)
		add_registers(record, guest, true);
	for (unsigned i = 0; (groups & DATA_CFG_XMM) && i < ARRAY_SIZE(guest->xmm); i++)
		add(record, guest->xmm[i]);
	for (u64 age = 0; (groups & DATA_CFG_LBRS) && age <= bit_field(groups, 31, 24) && age < BRANCHES_KEPT; age++) {
		struct lbr_entry entry = lbr_entry_of_age(cpu, age);

		add(record, entry.from);
		add(record, entry.to);
		add(record, entry.info);
	}
	record->words[0] |= record->length * sizeof(u64) << SIZE_SHIFT;
}

/* A real processor would fault on a page that is missing. Here it reads 0, and a write is lost. */
static u64 *word_at(const struct sim_guest *guest, u64 address, u64 word)
{
	static u64 nowhere;
	u64 *found = guest->word(guest, address + word * sizeof(u64));

	nowhere = 0;
	return found ? found : &nowhere;
}

static void reload(struct sim_cpu *cpu, const struct sim_guest *guest, u64 index)
{
	u64 first_fixed = cpu->machine->pebs == FIRST_ADAPTIVE_FORMAT ? 8 : 32;
	u64 word = DS_PEBS_RESETS + (index < FIRST_FIXED ? index : index - FIRST_FIXED + first_fixed);

	cpu->counters[index].value = *word_at(guest, cpu->pebs.store, word) & counter_mask(&cpu->counters[index]);
}

static void carry_out(struct sim_cpu *cpu, const struct sim_guest *guest, const struct record *record)
{
	for (u64 i = 0; i < record->length; i++)
		*word_at(guest, record->index, i) = record->words[i];
	*word_at(guest, cpu->pebs.store, DS_PEBS_INDEX) = record->index + record->length * sizeof(u64);
	for_each_in_set(index, record->reloads ? record->counters : 0)
		reload(cpu, guest, index);
	if (record->clears_overflow)
		cpu->status &= ~record->counters;
	if (record->sets_status)
		cpu->status |= GLOBAL_STATUS_OVF_DS_BUFFER;
	if (record->freezes_lbr)
		lbr_freeze(cpu);
	if (record->interrupts) {
		intel_freeze_counters(cpu);
		raise_pmi(cpu, cpu->machine->skid, true);
	}
}

/* A record that does not fit is dropped with no signal, and its counter runs on from 0. */
void sim_record(struct sim_cpu *cpu, const struct sim_guest *guest)
{
	struct pebs *pebs = &cpu->pebs;
	struct step step = {.kind = STEP_RECORD, .ring = cpu->ring};

	spend_ticks(cpu, &step, cpu->machine->costs.pmi / RECORDS_TO_AN_INTERRUPT);
	take_step(cpu, &step);

	struct record record = {.counters = due_counters(cpu), .index = *word_at(guest, pebs->store, DS_PEBS_INDEX)};

	pebs->armed &= ~record.counters;
	(cpu->machine->pebs < FIRST_ADAPTIVE_FORMAT ? lay_out_fixed : lay_out_adaptive)(cpu, guest, &record);

	u64 end = record.index + record.length * sizeof(u64);

	record.fits = end <= *word_at(guest, pebs->store, DS_PEBS_MAXIMUM);
	record.reloads = record.clears_overflow = true;
	record.sets_status = record.interrupts = record.freezes_lbr =
		end >= *word_at(guest, pebs->store, DS_PEBS_THRESHOLD);
	CALL_LAYERS(cpu, record, &record);
	if (record.fits)
		carry_out(cpu, guest, &record);
}

const struct layer pebs_layer = {
	.boot = boot,
	.after = disarm,
	.program = program,
	.stepped = note_address,
	.overflow = arm,
	.budget = budget,
};
