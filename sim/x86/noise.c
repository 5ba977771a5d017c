/*
 * noise=SEED: a machine as untidy as healthy silicon under a busy host may be. The seed first draws the machine's
 * character, so that seeds differ in kind and not only in timing.
 */
#include "sim/noise.h"

#include "sim/x86/disturbance.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/pebs.h"
#include "sim/x86/lvt.h"

#define LONGEST_SHADOW 12
#define WRONG_PATH_CHANCES 40
#define SMRAM 0x7f008000
#define LBR_MISPREDICTED BIT(63)
#define AMD_LBR_TO_SPECULATIVE BIT(62)
#define AMD_LBR_TO_ERRONEOUS BIT(61)
/* Some seeds are a wide core in a low-power part, whose turbo is far above the base clock that the TSC keeps. */
#define TURBO_SEEDS 25
#define TURBO_CYCLES_PER_MILLE 4800

struct character {
	unsigned cycles_per_mille;
	u64 tsc_step;
	u64 longest_skid;
	bool interrupts_count, entries_count, accesses_exit;
	u64 host_interval, smi_interval, nmi_interval, stall_interval, throttle_interval;
};

struct noise {
	struct character character;
	u64 random;
	u64 host_due, smi_due, nmi_due, stall_due, throttle_due;
	u64 throttled_until;
};

static struct noise noises[SIM_MAX_CPUS];

static struct character draw_character(u64 *random)
{
	static const u64 tsc_steps[] = {1, 2, 3, 10, 26, 36};
	struct character character;

	character.cycles_per_mille = (unsigned)random_between(random, 400, 1600);
	character.tsc_step = tsc_steps[random_next(random) % ARRAY_SIZE(tsc_steps)];
	character.longest_skid = BIT(random_between(random, 3, LONGEST_SKID_BITS));
	character.interrupts_count = !one_in(random, 4);
	character.entries_count = !one_in(random, 3);
	character.accesses_exit = one_in(random, 2);
	character.host_interval = random_between(random, 1, 4) * MILLISECOND;
	character.smi_interval = random_between(random, 8, 64) * MILLISECOND;
	character.nmi_interval = random_between(random, 20, 200) * MILLISECOND;
	character.stall_interval = random_between(random, 50, 400) * MILLISECOND;
	character.throttle_interval = random_between(random, 20, 100) * MILLISECOND;
	return character;
}

static void boot(struct sim_cpu *cpu)
{
	struct noise *noise = &noises[cpu->index];

	*noise = (struct noise){.random = cpu->machine->noise_seed};
	noise->character = draw_character(&noise->random);
	cpu->instructions_per_cycle = (unsigned)random_between(&noise->random, 1, SLOTS_PER_CYCLE);
	if (cpu->machine->noise_seed % TURBO_SEEDS == 0) {
		noise->character.cycles_per_mille = TURBO_CYCLES_PER_MILLE;
		cpu->instructions_per_cycle = SLOTS_PER_CYCLE;
	}
	cpu->cycles_per_mille = noise->character.cycles_per_mille;
	cpu->standing_needs |= SIM_NEED_RDTSC;
	noise->random += cpu->index;
}

static void step(struct sim_cpu *cpu, struct step *step)
{
	struct noise *noise = &noises[cpu->index];
	const struct character *character = &noise->character;

	if ((is_trapped(step) || step->kind == STEP_DELIVERY) && step->events[EVENT_CYCLES] > 1)
		spend_ticks(cpu, step, jittered(&noise->random, step->ticks));
	if (step->kind == STEP_INTERRUPT && character->interrupts_count)
		add_phantom_branch(step);
	if (is_trapped(step) && character->accesses_exit && character->entries_count)
		count_entry(step);
}

static void throttle_clock(struct sim_cpu *cpu, struct noise *noise)
{
	unsigned usual = noise->character.cycles_per_mille;

	if (comes_due(cpu, &noise->throttle_due, noise->character.throttle_interval, &noise->random))
		noise->throttled_until = cpu->clock + random_between(&noise->random, 1, 4) * MILLISECOND;
	cpu->cycles_per_mille = cpu->clock < noise->throttled_until ? MAX(usual / 2, 400) : usual;
}

static void disturb(struct sim_cpu *cpu, const struct step *step)
{
	struct noise *noise = &noises[cpu->index];
	const struct character *character = &noise->character;
	u64 *random = &noise->random;

	if (comes_due(cpu, &noise->host_due, character->host_interval, random))
		visit_host(cpu, random_between(random, 1000, 20000), character->entries_count);
	if (comes_due(cpu, &noise->smi_due, character->smi_interval, random)) {
		visit_smm(cpu, random_between(random, 1000, 20000), 0);
		sim_branch(cpu, &(struct branch){SMRAM, cpu->next_address, BRANCH_FAR}, cpu->ring);
	}
	if (comes_due(cpu, &noise->nmi_due, character->nmi_interval, random))
		cpu->signals |= SIM_SIGNAL_NMI;
	/* A halted CPU is not running on the host, and so cannot be stalled. */
	if (comes_due(cpu, &noise->stall_due, character->stall_interval, random) && step->kind != STEP_HALT) {
		u64 ticks = random_between(random, 1, 100) * MILLISECOND;

		visit_host(cpu, ticks, character->entries_count);
		noise->stall_due += ticks;
	}
	throttle_clock(cpu, noise);
}

static u64 budget(const struct sim_cpu *cpu)
{
	const struct noise *noise = &noises[cpu->index];

	return instructions_until(cpu, MIN(MIN(noise->host_due, noise->smi_due), noise->nmi_due));
}

static void overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	struct noise *noise = &noises[cpu->index];

	if (cpu->pebs.enable & BIT(overflow->counter))
		cpu->pebs.shadow = random_between(&noise->random, 0, LONGEST_SHADOW);
	if (!overflow->interrupts)
		return;
	overflow->skid += random_between(&noise->random, 0, noise->character.longest_skid);
	if (one_in(&noise->random, LATE_INTERRUPT_CHANCES)) {
		overflow->skid =
			cpu->machine->skid + random_between(&noise->random, LATEST_INTERRUPT / 5, LATEST_INTERRUPT);
		overflow->merges = false;
	}
}

/*
 * AMD also keeps branches of wrong paths, and marks some entries as erroneous (erratum 1452). A fused branch has the
 * address of the instruction before it (Linux, amd_pmu_lbr_filter), which is taken here to be a byte long.
 */
static void speculate(struct sim_cpu *cpu, struct lbr_entry *entry, u64 *random)
{
	u64 marks = one_in(random, 2) ? AMD_LBR_TO_SPECULATIVE : AMD_LBR_TO_VALID | AMD_LBR_TO_ERRONEOUS;

	if (one_in(random, WRONG_PATH_CHANCES))
		lbr_push(cpu, &(struct lbr_entry){.from = entry->from + 1, .to = entry->from | marks});
	entry->from -= entry->info >> LBR_INFO_TYPE_SHIFT == BRANCH_CONDITIONAL;
	entry->from |= random_next(random) & LBR_MISPREDICTED;
	entry->to |= random_next(random) & AMD_LBR_TO_SPECULATIVE;
}

/* Each format has its own place for the flag of a mispredict, and for the cycles since the last branch. */
static void flag_branch(struct sim_cpu *cpu, struct lbr_entry *entry)
{
	u64 *random = &noises[cpu->index].random;
	u32 format = cpu->machine->lbr == LBR_LEGACY ? cpu->machine->part->legacy_lbr->format : 0;

	if (lbr_is_amds(cpu))
		speculate(cpu, entry, random);
	else if (format == 3 || format == 4 || format == 6)
		entry->from = (entry->from & ~LBR_MISPREDICTED) | (random_next(random) & LBR_MISPREDICTED);
	else if (!format || format >= 5)
		entry->info |= random_next(random) & (LBR_MISPREDICTED | 0xff);
	if (format == 6)
		entry->to = (entry->to & low_bits(48)) | random_next(random) << 48;
}

/* From Haswell, unmasking LVTPC before the status is cleared may interrupt again (Linux, intel_pmu_handle_irq). */
static void repeat_buffer_interrupt(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_APIC_WRITE && access->address == APIC_LVTPC && !(access->value & LVT_MASKED) &&
	    cpu->pebs.enable && (cpu->status & GLOBAL_STATUS_OVF_DS_BUFFER))
		raise_pmi(cpu, 0, true);
}

static u64 rdtsc(const struct sim_cpu *cpu, u64 tsc)
{
	return tsc - tsc % noises[cpu->index].character.tsc_step;
}

const struct layer noise_layer = {
	.boot = boot,
	.after = repeat_buffer_interrupt,
	.step = step,
	.stepped = disturb,
	.overflow = overflow,
	.budget = budget,
	.rdtsc = rdtsc,
	.branch = flag_branch,
};
