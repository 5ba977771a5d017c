#include "tests/mutants/differ/twins.h"

#include <dlfcn.h>
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sim/x86/families/intel.h"
#include "tests/mutants/differ/memory.h"

/* No later than this, an interrupt has a skid that --set could give too. */
#define LONGEST_SKID 10000
#define KERNEL_ADDRESSES 0xffffffff80000000
#define LONG_MODE (1U << 29)
/* The other bits of IA32_MISC_ENABLE are for string instructions, power and the like. */
#define MISC_BITS_OF_PMU (MISC_PERFMON_AVAILABLE | BIT(11) | BIT(12))

/* clang-format off */
#define MODEL_CALLS(X) \
	X(settings_parse_list) X(create) X(cpu) X(models_msr) X(cpuid) X(rdmsr) X(wrmsr) X(rdpmc) X(apic_read) \
	X(apic_write) X(rdtsc) X(interrupt) X(set_ring) X(needs) X(run) X(budget) X(halt) X(halt_budget) \
	X(take_signals) X(pmi_accepted) X(clock) X(branch) X(record_due) X(record)
/* clang-format on */
#define MEMBER(name) __typeof__(sim_##name) *(name);
#define LOOK_UP(name) twin->name = (__typeof__(twin->name))dlsym(library, "sim_" #name);

static struct twin {
	MODEL_CALLS(MEMBER)
	struct sim_cpu *self;
	u64 seen[2]; /* of the last instruction: its outcome and its value */
	struct memory memory;
} twins[2];

#define for_each_twin(twin) for (struct twin * (twin) = twins; (twin) < twins + 2; (twin)++)

struct finding found;
const struct sim_cpu *healthy;
static u64 retired, written[2];

static void load(struct twin *twin, const char *path)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		errx(2, "%s", dlerror());
	MODEL_CALLS(LOOK_UP)
}

void twins_load(const char *healthy_path, const char *mutant_path)
{
	load(&twins[0], healthy_path);
	load(&twins[1], mutant_path);
}

bool twins_told_apart(void)
{
	return found.difference >= BROKEN;
}

static PRINTF_LIKE(2, 3) void note(enum difference difference, const char *pattern, ...)
{
	va_list arguments;

	if (difference <= found.difference)
		return;
	found.difference = difference;
	va_start(arguments, pattern);
	int length = vsnprintf(found.witness, sizeof(found.witness), pattern, arguments);

	va_end(arguments);
	if (written[0] && (size_t)length < sizeof(found.witness))
		snprintf(found.witness + length, sizeof(found.witness) - (size_t)length,
			 " (the last write was %#llx to %#llx)", written[1], written[0]);
}

static void pin(struct sim_settings *settings, const struct sim_machine *machine)
{
	const u64 values[][2] = {
		{SIM_KEY_VERSION, machine->version},   {SIM_KEY_COUNTERS, machine->counters},
		{SIM_KEY_FIXED, machine->fixed},       {SIM_KEY_WIDTH, machine->width},
		{SIM_KEY_RDPMC, machine->costs.rdpmc}, {SIM_KEY_RDMSR, machine->costs.rdmsr},
		{SIM_KEY_WRMSR, machine->costs.wrmsr}, {SIM_KEY_APIC, machine->costs.apic},
		{SIM_KEY_PMI, machine->costs.pmi},     {SIM_KEY_PEBS, machine->pebs},
		{SIM_KEY_LBR, machine->lbr},
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		settings->given[values[i][0]] = true;
		settings->value[values[i][0]] = values[i][1];
	}
}

void twins_boot(const struct machine *machine, unsigned cpu, bool pinned)
{
	struct sim_settings settings = {0};
	char why[160] = "";

	retired = written[0] = 0;
	snprintf(settings.model, sizeof(settings.model), "%s", machine->model);
	if ((*machine->settings && !twins->settings_parse_list(&settings, machine->settings, why, sizeof(why))) ||
	    !twins->create(&settings, machine->cpus, why, sizeof(why)))
		errx(2, "%s", why);
	healthy = twins[0].self = twins[0].cpu(cpu);
	if (pinned)
		pin(&settings, healthy->machine);
	if (!twins[1].create(&settings, machine->cpus, why, sizeof(why)))
		note(BROKEN, "%s", why);
	twins[1].self = twins[1].cpu(cpu);
	for_each_twin(twin) memory_set_up(&twin->memory);
}

static void write_records(void)
{
	bool any = false;

	for_each_twin(twin)
	{
		if ((twin->needs(twin->self) & SIM_NEED_RECORDS) && twin->record_due(twin->self, retired)) {
			const struct sim_guest guest = memory_guest(&twin->memory, retired);

			twin->record(twin->self, &guest);
			any = true;
		}
	}
	if (any && memcmp(&twins[0].memory, &twins[1].memory, sizeof(twins->memory)) != 0)
		note(VISIBLE, "a PEBS record at %#llx differs", retired);
}

/* Compares what the twins did in one step. Returns whether that raised an interrupt, which both then take. */
static bool settle_step(const char *what, u64 operand)
{
	write_records();

	const struct twin *good = &twins[0], *mutant = &twins[1];
	unsigned signals = good->take_signals(good->self);

	if (mutant->seen[0] != good->seen[0])
		note(VISIBLE, "%s %#llx %s", what, operand, mutant->seen[0] == SIM_DONE ? "does not fault" : "faults");
	else if (good->seen[0] == SIM_DONE && mutant->seen[1] != good->seen[1])
		note(VISIBLE, "%s %#llx gives %#llx, not %#llx", what, operand, mutant->seen[1], good->seen[1]);
	if (mutant->take_signals(mutant->self) != signals)
		note(VISIBLE, "%s %#llx %s an interrupt", what, operand, signals ? "lacks" : "raises");
	if (signals & SIM_SIGNAL_PMI && good->pmi_accepted(good->self) != mutant->pmi_accepted(mutant->self))
		note(VISIBLE, "an interrupt leaves LVTPC's mask otherwise");
	if (mutant->clock(mutant->self) != good->clock(good->self))
		note(VISIBLE, "%s %#llx takes another time", what, operand);
	for_each_twin(twin)
	{
		twin->seen[0] = twin->seen[1] = 0;
		if (signals)
			twin->interrupt(twin->self);
	}
	return signals;
}

static bool is_width(u32 leaf, unsigned index, u32 good, u32 mutant)
{
	u32 field = leaf != 0xa ? 0 : index == 0 ? 0xffU << 16 : index == 3 ? 0xffU << 5 : 0;

	return mutant & field && (good ^ mutant) & field;
}

/* These leaves are about the PMU alone. Elsewhere only so many feature bits are, by leaf, subleaf and register. */
static u32 bits_of_pmu(u32 leaf, u32 subleaf, unsigned index)
{
	static const u32 features[][4] = {
		{1, 0, 2, 1U << 2 | 1U << 4 | 1U << 15},		       /* DTES64, DS-CPL, PDCM */
		{1, 0, 3, 1U << 21},					       /* DS */
		{7, 0, 1, 1U << 4 | 1U << 11 | 1U << 25},		       /* HLE, RTM, PT */
		{7, 0, 3, 1U << 13 | 1U << 15 | 1U << 19},		       /* TSX_FORCE_ABORT, hybrid, LBR */
		{7, 1, 0, 1U << 8},					       /* leaf 0x23 */
		{0x80000001, 0, 2, 1U << 10 | 1U << 23 | 1U << 24 | 1U << 28}, /* IBS; core, NB and LLC counters */
		{0x80000008, 0, 1, 1U << 1 | 1U << 31},			       /* IRPERF, BRS */
	};

	if (leaf == 0 || leaf == 0xa || leaf == 0x1a || leaf == 0x1c || leaf == 0x23 || leaf == 0x8000001b ||
	    leaf == 0x80000022 || ((leaf & ~0x80000001U) == 0 && index == 0))
		return ~0U;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i][0] == leaf && features[i][1] == subleaf && features[i][2] == index)
			return features[i][3];
	return 0;
}

/*
 * The signature and the highest leaf promise nothing of the PMU, but the vendor's name does. In leaf 0xa's EBX it is a
 * clear bit that promises an event.
 */
static bool promises_more(u32 leaf, unsigned index, u32 good, u32 mutant)
{
	if ((leaf & ~0x80000001U) == 0 && index == 0)
		return false;
	return leaf == 0 || is_width(leaf, index, good, mutant) ||
	       (leaf == 0xa && index == 1 ? good & ~mutant : mutant & ~good);
}

void twins_long_mode(void)
{
	struct sim_cpuid results[2] = {{.edx = LONG_MODE}, {.edx = LONG_MODE}}, last[2] = {0};

	if (twins_told_apart())
		return;
	for_each_twin(twin) twin->cpuid(twin->self, 0x80000001, 0, &results[twin - twins]);
	for_each_twin(twin) twin->cpuid(twin->self, 0x80000000, 0, &last[twin - twins]);
	/* The bit means nothing unless its leaf is listed. */
	if (!healthy->machine->model->is_32_bit && last[1].eax < 0x80000001)
		results[1].edx = 0;
	if (results[0].edx & ~results[1].edx & LONG_MODE)
		note(BROKEN, "CPUID denies long mode");
}

void twins_cpuid(u32 leaf, u32 subleaf)
{
	union {
		struct sim_cpuid named;
		u32 of[4];
	} results[2] = {0};

	if (twins_told_apart())
		return;
	for_each_twin(twin) twin->cpuid(twin->self, leaf, subleaf, &results[twin - twins].named);
	for (unsigned i = 0; i < 4; i++) {
		u32 good = results[0].of[i], mutant = results[1].of[i], bits = bits_of_pmu(leaf, subleaf, i);
		enum difference how = promises_more(leaf, i, good & bits, mutant & bits) ? VISIBLE : ADVERTISES_LESS;

		if (good != mutant)
			note((good ^ mutant) & bits ? how : FOREIGN, "CPUID %#x.%u gives E%cX=%#x, not %#x", leaf,
			     subleaf, "ABCD"[i], mutant, good);
	}
}

bool twins_model_msr(u32 msr)
{
	return twins[0].models_msr(msr) || twins[1].models_msr(msr);
}

bool twins_healthy_models_msr(u32 msr)
{
	return twins[0].models_msr(msr);
}

/* QEMU reads an MSR that it does not know as 0, and drops a write to it. */
static u64 access_msr(u32 msr, bool write, u64 value)
{
	if (twins_told_apart())
		return 0;
	for_each_twin(twin)
	{
		if (!twin->models_msr(msr))
			twin->run(twin->self, &(struct sim_work){.instructions = 1}, 0);
		else if (write)
			twin->seen[0] = twin->wrmsr(twin->self, msr, value);
		else
			twin->seen[0] = twin->rdmsr(twin->self, msr, &twin->seen[1]);
	}
	value = twins->seen[1];
	if (msr == IA32_MISC_ENABLE && twins[1].seen[1] != value && !((twins[1].seen[1] ^ value) & MISC_BITS_OF_PMU)) {
		note(FOREIGN, "RDMSR %#x gives %#llx, not %#llx", msr, twins[1].seen[1], value);
		twins[1].seen[1] = value;
	}
	settle_step(write ? "WRMSR" : "RDMSR", msr);
	return value;
}

u64 twins_rdmsr(u32 msr)
{
	return access_msr(msr, false, 0);
}

void twins_wrmsr(u32 msr, u64 value)
{
	written[0] = msr;
	written[1] = value;
	access_msr(msr, true, value);
}

u64 twins_rdpmc(u32 index)
{
	if (twins_told_apart())
		return 0;
	for_each_twin(twin) twin->seen[0] = twin->rdpmc(twin->self, index, &twin->seen[1]);

	u64 value = twins->seen[1];

	settle_step("RDPMC", index);
	return value;
}

void twins_apic(u32 offset)
{
	if (twins_told_apart())
		return;
	for_each_twin(twin)
	{
		u32 value = offset;

		twin->apic_write(twin->self, offset, value);
		twin->apic_read(twin->self, offset, &value);
		twin->seen[1] = value;
	}
	settle_step("the APIC's register", offset);
}

void twins_rdtsc(void)
{
	if (twins_told_apart())
		return;
	for_each_twin(twin)
	{
		if (twin->needs(twin->self) & SIM_NEED_RDTSC)
			twin->seen[1] = twin->rdtsc(twin->self, retired) - retired;
		else
			twin->run(twin->self, &(struct sim_work){.instructions = 1}, 0);
	}
	settle_step("RDTSC at", retired);
}

void twins_interrupt(void)
{
	if (twins_told_apart())
		return;
	for_each_twin(twin) twin->interrupt(twin->self);
	settle_step("an interrupt at", retired);
}

static u64 one_in(u64 rate, u64 instructions)
{
	return (retired + instructions) / rate - retired / rate;
}

/* The hypervisor reports rings and misses only to a model that asks for them. */
static void report_work(const struct twin *twin, unsigned ring, u64 instructions)
{
	unsigned needs = twin->needs(twin->self);
	const struct sim_work work = {
		.instructions = instructions,
		.branches = one_in(2, instructions),
		.conditional = one_in(4, instructions),
		.mispredicts = needs & SIM_NEED_MISPREDICTS ? one_in(6, instructions) : 0,
		.far_transfers = one_in(14, instructions),
		.locked = one_in(5, instructions),
		.data_accesses = needs & SIM_NEED_CACHE ? one_in(3, instructions) : 0,
		.cache_misses = needs & SIM_NEED_CACHE ? one_in(9, instructions) : 0,
		.extra_passes = one_in(101, instructions),
	};

	twin->set_ring(twin->self, needs & SIM_NEED_RINGS ? ring : 0);
	for (u64 i = 0; (needs & SIM_NEED_BRANCHES) && i < MIN(work.branches, BRANCHES_KEPT); i++) {
		u64 from = (ring ? 0 : KERNEL_ADDRESSES) + retired + i;

		twin->branch(twin->self, &(struct branch){from, from + 0x1000, from % BRANCH_TYPES},
			     needs & SIM_NEED_RINGS ? ring : 0);
	}
	twin->run(twin->self, &work, retired);
}

/* The twins take the healthy one's steps, so the mutant's budget only shows how late its interrupt would have been. */
static void note_lateness(u64 step, u64 mutants_budget)
{
	if (mutants_budget > step)
		note(mutants_budget - step > LONGEST_SKID ? VISIBLE : SETTING, "an interrupt may be %#llx late",
		     mutants_budget - step);
}

void twins_run(unsigned ring, u64 instructions)
{
	while (instructions && !twins_told_apart()) {
		for_each_twin(twin) twin->set_ring(twin->self, ring);

		u64 step = MIN(instructions, twins[0].budget(twins[0].self)), allowed = twins[1].budget(twins[1].self);
		bool at_budget = step < instructions;

		for_each_twin(twin) report_work(twin, ring, step);
		retired += step;
		instructions -= step;
		if (settle_step("a run of", step) && at_budget)
			note_lateness(step, allowed);
	}
	for_each_twin(twin) twin->set_ring(twin->self, 0);
}

void twins_halt(u64 ticks)
{
	if (twins_told_apart())
		return;

	u64 step = MIN(ticks, twins[0].halt_budget(twins[0].self)), allowed = twins[1].halt_budget(twins[1].self);

	for_each_twin(twin) twin->halt(twin->self, step);
	if (settle_step("a halt of", step) && step < ticks)
		note_lateness(step, allowed);
}
