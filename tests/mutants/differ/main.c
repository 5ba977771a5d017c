/*
 * differ HEALTHY.so MUTANT.so: decides whether a guest could tell a mutant from the healthy model.
 *
 * It knows nothing of the experiments. It takes the registers from the healthy model's own table, tries every bit of
 * each and every event code, and then acts at random. For each machine that differs it prints a line: the machine's
 * index, an enum difference, and an example.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

#include "lib/random.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/pebs.h"
#include "tests/mutants/differ/memory.h"
#include "tests/mutants/differ/twins.h"

#define ACTIONS 20000
#define ACTIONS_IN_A_BOOT 250
#define CPU_SECONDS 10
#define MSRS_IN_A_RANGE 0x2000
#define EVENT_CODES 0x10000
#define ENABLED_IN_ALL_RINGS 0x430000

struct trial {
	const struct machine *machine;
	unsigned cpu;
	bool pinned;
	bool foreign; /* it touches every MSR, and not only the PMU's and their neighbours */
	u64 random;
	struct codes *live;
};

/* For each kind of event, one code that counts it. */
struct codes {
	u64 of[EVENT_COUNT];
	unsigned count;
};

static const u32 msr_ranges[] = {0, 0xc0000000, 0xc0010000};

static void boot(const struct trial *trial)
{
	twins_boot(trial->machine, trial->cpu, trial->pinned);
}

/* The kernel writes these two, to learn the microcode's level and to make LFENCE wait, so the models let it. */
static bool is_pmus(const struct msr *msr)
{
	return msr->role != ROLE_FOREIGN && msr->number != IA32_BIOS_SIGN_ID && msr->number != MSR_AMD_DE_CFG;
}

/* A neighbour matters where it must fault, as the one past the last counter must. Any other is QEMU's own. */
static bool may_touch(const struct trial *trial, u32 number)
{
	bool neighbour = false;

	for (const struct msr *msr = healthy->msrs; msr < healthy->msrs + healthy->msr_count; msr++) {
		if (msr->number == number)
			return trial->foreign || is_pmus(msr);
		neighbour |= is_pmus(msr) && number - msr->number + 1 <= 2;
	}
	return trial->foreign || (neighbour && twins_healthy_models_msr(number));
}

static void read_registers(const struct trial *trial)
{
	for (const struct msr *msr = healthy->msrs; msr < healthy->msrs + healthy->msr_count; msr++)
		if (trial->foreign || is_pmus(msr))
			twins_rdmsr(msr->number);
}

/* An LBR's entries are in banks. */
static void read_banks(void)
{
	for (const struct bank *bank = healthy->banks; bank < healthy->banks + healthy->bank_count; bank++)
		for (u32 i = 0; i < bank->count; i++)
			twins_rdmsr(bank->first + i * bank->stride);
}

static void try_every_leaf(const struct trial *trial)
{
	boot(trial);
	twins_long_mode();
	for (u32 leaf = 0; leaf < 0x40; leaf++) {
		for (u32 subleaf = 0; subleaf < 8; subleaf++) {
			twins_cpuid(leaf, subleaf);
			twins_cpuid(0x80000000 + leaf, subleaf);
		}
	}
}

static void try_every_address(const struct trial *trial)
{
	boot(trial);
	for (size_t range = 0; range < ARRAY_SIZE(msr_ranges); range++) {
		for (u32 msr = msr_ranges[range]; msr < msr_ranges[range] + MSRS_IN_A_RANGE; msr++)
			if (twins_model_msr(msr) && may_touch(trial, msr))
				twins_wrmsr(msr, twins_rdmsr(msr));
	}
	for (u32 index = 0; index < 64; index++)
		for (unsigned flag = 6; flag <= 32; flag++)
			twins_rdpmc(index | (u32)BIT(flag));
}

static void try_every_bit(const struct trial *trial)
{
	for (unsigned i = 0; i < healthy->msr_count; i++) {
		boot(trial);

		u32 number = healthy->msrs[i].number;

		for (unsigned bit = 0; bit < 64 && may_touch(trial, number); bit++) {
			twins_wrmsr(number, BIT(bit));
			read_registers(trial);
		}
	}
}

static const struct msr *first_selector(void)
{
	const struct msr *msr = healthy->msrs;

	while (msr->role != ROLE_SELECT)
		msr++;
	return msr;
}

/* Parts of one signature share their events, so after one has tried every code, the others try those that count. */
static struct sweep {
	u32 signature;
	bool complete;
	bool counts[EVENT_CODES];
} sweeps[MACHINES];

static void try_every_event(struct trial *trial)
{
	struct sweep *sweep = sweeps;
	u64 kinds = BIT(EVENT_NONE);

	trial->live->count = 0;
	boot(trial);

	const struct msr *selector = first_selector();

	while (sweep->signature && sweep->signature != healthy->signature)
		sweep++;
	sweep->signature = healthy->signature;
	for (u64 code = 0; code < EVENT_CODES && !twins_told_apart(); code++) {
		if (sweep->complete && !sweep->counts[code])
			continue;
		twins_wrmsr(selector->number, ENABLED_IN_ALL_RINGS | code);
		twins_run(0, 1260);
		twins_interrupt();
		twins_rdpmc(counter_index(healthy, selector->counter));
		if (!(kinds & BIT(selector->counter->config.event)))
			trial->live->of[trial->live->count++] = code;
		kinds |= BIT(selector->counter->config.event);
		sweep->counts[code] |= selector->counter->config.event != EVENT_NONE;
	}
	sweep->complete |= !twins_told_apart();
}

static u64 below(struct trial *trial, u64 limit)
{
	return random_next(&trial->random) % limit;
}

static u64 likely_value(struct trial *trial, const struct msr *msr)
{
	const u64 edges[] = {0, 0, 0, BIT(31), BIT(32)};

	if (msr->role == ROLE_COUNTER)
		return (edges[below(trial, ARRAY_SIZE(edges))] - below(trial, 2U << below(trial, 12))) & msr->writable;
	if (msr->number == IA32_DS_AREA)
		return MEMORY_ADDRESS;
	if (msr->number == IA32_LBR_DEPTH)
		return 8 * below(trial, 6);
	if (msr->role == ROLE_SELECT && trial->live->count) {
		u64 flags = below(trial, 0x100) << 16 & msr->writable, threshold = below(trial, 6) << 24;

		/* Half are plain: enabled, with neither edge, inversion nor threshold. */
		return trial->live->of[below(trial, trial->live->count)] |
		       (below(trial, 2) ? (flags & 0x130000) | 0x400000 : flags | threshold);
	}
	return below(trial, 3) ? msr->writable & random_next(&trial->random) : below(trial, 2) ? msr->writable : 0;
}

static void write_something(struct trial *trial)
{
	const struct msr *msr = &healthy->msrs[below(trial, healthy->msr_count)];
	u64 value = likely_value(trial, msr);

	if (!below(trial, 4))
		value ^= BIT(below(trial, 64));
	if (!below(trial, 4)) {
		u64 byte = below(trial, 0x100);

		value ^= byte << 8 * below(trial, 8) & msr->writable;
	}
	if (may_touch(trial, msr->number))
		twins_wrmsr(msr->number, value);
}

static void act(struct trial *trial)
{
	switch (below(trial, 16)) {
	case 0:
		read_registers(trial);
		read_banks();
		break;
	case 1:
		twins_rdpmc((u32)(below(trial, 10) | below(trial, 2) << 30));
		twins_rdtsc();
		break;
	case 2:
		twins_halt(1 + below(trial, 3000));
		break;
	case 3:
		twins_interrupt();
		twins_apic((u32)below(trial, 0x54) * 16);
		break;
	case 4 ... 7: {
		unsigned ring = below(trial, 2) ? 0 : (unsigned)below(trial, 4);

		twins_run(ring, 1 + below(trial, 2U << below(trial, 14)));
		break;
	}
	default:
		write_something(trial);
	}
}

/* Random writes seldom start all that a record or the metrics need, so every other boot begins with those on. */
static void start_facilities(struct trial *trial)
{
	for (const struct msr *msr = healthy->msrs; msr < healthy->msrs + healthy->msr_count; msr++) {
		if (msr->role == ROLE_FACILITY || msr->role == ROLE_COUNTER || msr->role == ROLE_FIXED_CONTROL)
			twins_wrmsr(msr->number, likely_value(trial, msr));
		if (msr->role == ROLE_SELECT)
			twins_wrmsr(msr->number,
				    likely_value(trial, msr) | (below(trial, 2) * PERFEVTSEL_ADAPTIVE & msr->writable));
		if (msr->role == ROLE_GLOBAL_CONTROL)
			twins_wrmsr(msr->number, msr->writable);
	}
}

static struct finding examine(const struct machine *machine, bool pinned, bool foreign)
{
	static struct codes live[MACHINES];

	found = (struct finding){SAME, ""};
	for (unsigned cpu = 0; cpu < machine->cpus; cpu++) {
		struct trial trial = {machine, cpu, pinned, foreign, .live = &live[machine - machines]};

		try_every_leaf(&trial);
		try_every_address(&trial);
		try_every_bit(&trial);
		/* It is most of the work, and an earlier trial has found no difference in it. */
		if (!foreign)
			try_every_event(&trial);
		for (unsigned action = 0; action < ACTIONS && !twins_told_apart(); action++) {
			if (action % ACTIONS_IN_A_BOOT == 0)
				boot(&trial);
			if (action % (2 * ACTIONS_IN_A_BOOT) == 0 && healthy->switch_count)
				start_facilities(&trial);
			act(&trial);
		}
	}
	return found;
}

static struct finding compare(const struct machine *machine)
{
	struct finding finding = examine(machine, false, false);

	if (finding.difference > SETTING && finding.difference != BROKEN &&
	    examine(machine, true, false).difference == SAME)
		finding.difference = SETTING;
	return finding;
}

static void print(size_t machine, const struct finding *finding)
{
	if (finding->difference != SAME)
		printf("%zu %d %s\n", machine, finding->difference, finding->witness);
}

int main(int argc, char **argv)
{
	bool settled[2] = {false}; /* whether the mutant is visible on a machine of Intel's, and on one of AMD's */
	bool differs = false;

	if (argc != 3)
		errx(2, "usage: differ HEALTHY.so MUTANT.so");
	/* A mutant may crash, or loop for ever. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
	setlinebuf(stdout);
	twins_load(argv[1], argv[2]);
	for (size_t i = 0; i < MACHINES; i++) {
		if (settled[machines[i].is_amd] && !machines[i].promises_more)
			continue;

		struct finding finding = compare(&machines[i]);

		print(i, &finding);
		differs |= finding.difference != SAME;
		settled[machines[i].is_amd] |= finding.difference == VISIBLE;
	}
	for (size_t i = 0; i < MACHINES && !differs; i++) {
		struct finding finding = examine(&machines[i], false, true);

		differs = finding.difference != SAME;
		finding.difference = differs ? FOREIGN : SAME;
		print(i, &finding);
	}
	return 0;
}
