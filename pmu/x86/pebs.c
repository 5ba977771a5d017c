/*
 * The driver of PEBS, in formats 0 to 5.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 17.4.9, 18.4.4, 18.8.1.1 and each core's table of precise events.
 * Linux 6.12, arch/x86/events/intel/ds.c and asm/perf_event.h, for formats 2 and up and for the errata.
 */
#include "pmu/x86/pebs.h"

#include "kernel/machine.h"
#include "pmu/counter.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/misc_enable.h"

#define CPUID_1_ECX_DTES64 BIT(2)
#define PERF_CAPABILITIES_PEBS_TRAP BIT(6)
#define PERF_CAPABILITIES_PEBS_ARCH_REG BIT(7)
#define FIXED_CTRL_ADAPTIVE(slot) BIT(32 + 4 * (slot))

#define FIRST_ADAPTIVE_FORMAT 4
/* Linux reads format 6 as it does 5. */
#define LAST_FORMAT 6
#define MODEL_MEROM 0x0f
#define MODEL_SANDY_BRIDGE 0x2a
#define MODEL_GOLDMONT_PLUS 0x7a

/* These are places in `store`: the debug store's management area, then a margin, and the buffer. */
enum {
	BASE = 4,
	INDEX,
	MAXIMUM,
	THRESHOLD,
	RESETS,
	MARGIN = RESETS + 48,
	BUFFER = 80,
	/* Core 2 hangs if the buffer is larger than a page (Linux, intel_ds_init), so it ends in the first. */
	BUFFER_END = 512,
	STORE_WORDS = 768,
};

#define UNWRITTEN 0x5a5a5a5a5a5a5a5aULL

static u64 store[STORE_WORDS] __attribute__((aligned(4096)));
static u64 as_set_up[MARGIN];
static unsigned record_words;

static bool has_debug_store(void)
{
	return cpuid_raw(1, 0).edx & CPUID_1_EDX_DS;
}

bool pebs_is_advertised(void)
{
	u64 misc = 0;

	return has_debug_store() && !register_try_read(IA32_MISC_ENABLE, &misc) && !(misc & MISC_ENABLE_NO_PEBS);
}

static unsigned format_of(u64 capabilities)
{
	return (unsigned)bit_field(capabilities, 11, 8);
}

/* Only the debug store's 64-bit layout is known here. */
bool pebs_is_unknown(void)
{
	return pebs_is_advertised() &&
	       (!(cpuid_raw(1, 0).ecx & CPUID_1_ECX_DTES64) || format_of(intel_capabilities()) > LAST_FORMAT);
}

/* These levels are Linux's (pebs_ucodes), which knows of none for the other steppings. */
static bool has_mended_microcode(void)
{
	if (machine.model == MODEL_SANDY_BRIDGE)
		return machine.stepping == 7 && machine.microcode >= 0x28;
	return (machine.stepping == 6 && machine.microcode >= 0x618) ||
	       (machine.stepping == 7 && machine.microcode >= 0x70c);
}

static const char *probe(const struct pmu *pmu)
{
	if (pmu->version < 2 || !pebs_is_advertised())
		return "this CPU offers no PEBS";
	if (pebs_is_unknown())
		return "this CPU's PEBS has a format that barepmu does not know";
	/* KVM has the register only if it was given a format (intel_is_valid_msr). register.cpuid warns of this. */
	if (machine.hypervisor[0] && !format_of(intel_capabilities()) && register_try_read(IA32_PEBS_ENABLE, &(u64){0}))
		return "this hypervisor gives its PEBS no format, which QEMU passes on only with migratable=no";
	if (intel_this_core() == CORE_MEROM && machine.model == MODEL_MEROM)
		return "PEBS is unreliable on this Core 2 (errata AJ67 to AJ69), and Linux does not use it";
	if (intel_this_core() == CORE_SANDY_BRIDGE && !has_mended_microcode())
		return "PEBS can hang a Sandy Bridge with this microcode";
	return pebs_describe(pmu).counters ? NULL : "no free counter can use PEBS";
}

/* A record clears its counter's overflow (SDM 18.2.2), so PEBS that was left on would upset every experiment. */
static void reset(const struct pmu *pmu)
{
	u64 value = 0;

	if (pmu->version < 2 || !has_debug_store())
		return;
	if (!register_try_read(IA32_PEBS_ENABLE, &value) && value)
		register_try_write(IA32_PEBS_ENABLE, 0);
	if (register_try_read(IA32_DS_AREA, &value) || value != (uintptr_t)store)
		return;
	register_try_write(IA32_DS_AREA, 0);
	register_try_write(IA32_PERF_GLOBAL_OVF_CTRL, GLOBAL_STATUS_OVF_DS_BUFFER);
	if (intel_capabilities() & PERF_CAPABILITIES_PEBS_BASELINE)
		register_try_write(MSR_PEBS_DATA_CFG, 0);
}

const struct pmu_facility pebs_facility = {"only Intel's architectural PMU has its PEBS tested", probe, reset};

/* Returns the counters that can make records, as bits of IA32_PEBS_ENABLE. No source says if fixed 4 and up can. */
static u64 able_counters(const struct pebs *pebs)
{
	if (pebs->format >= FIRST_ADAPTIVE_FORMAT)
		return low_bits(pebs->format == FIRST_ADAPTIVE_FORMAT ? 8 : 32) | (pebs->adaptive ? 0xfULL << 32 : 0);
	return !pebs->format || (intel_this_core() == CORE_ATOM && machine.model != MODEL_GOLDMONT_PLUS) ? 0x1 : 0xf;
}

struct pebs pebs_describe(const struct pmu *pmu)
{
	u64 capabilities = intel_capabilities();
	struct pebs pebs = {.format = format_of(capabilities),
			    .traps = capabilities & PERF_CAPABILITIES_PEBS_TRAP,
			    .saves_registers = capabilities & PERF_CAPABILITIES_PEBS_ARCH_REG};

	pebs.adaptive = pebs.format >= FIRST_ADAPTIVE_FORMAT && (capabilities & PERF_CAPABILITIES_PEBS_BASELINE);
	u64 able = able_counters(&pebs);

	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_WRITABLE))
		if (counter->status_bit & able)
			pebs.counters |= counter_bit(counter);
	return pebs;
}

/*
 * From Sandy Bridge to Skylake, precise instructions have their own code and only counter 1. Golden Cove's counter 0
 * cannot take them.
 */
enum event_id pebs_event(const struct pebs *pebs, const struct pmu_counter *counter)
{
	static const u8 fixed[] = {EVENT_INSTRUCTIONS, EVENT_CYCLES, EVENT_REFERENCE_CYCLES, EVENT_SLOTS};

	if (counter->features & PMU_FIXED)
		return fixed[counter->slot];
	if (pebs->format >= FIRST_ADAPTIVE_FORMAT)
		return counter->slot ? EVENT_INSTRUCTIONS : EVENT_BRANCHES;
	enum intel_core core = intel_this_core();

	return core >= CORE_SANDY_BRIDGE && core <= CORE_SKYLAKE ? EVENT_CONDITIONAL_BRANCHES : EVENT_INSTRUCTIONS;
}

static u32 groups_of(const struct pebs *pebs, const struct pebs_request *request)
{
	return pebs->adaptive && !request->basic ? request->groups : 0;
}

/* Returns the words of an adaptive record up to this group. */
static unsigned words_before(u32 groups, u32 group)
{
	static const u8 words[] = {4, 18, 32, 3 * PEBS_BRANCH_COUNT};
	unsigned sum = 4;

	for (unsigned i = 0; i < sizeof(words) && !(group & BIT(i)); i++)
		sum += groups & BIT(i) ? words[i] : 0;
	return sum;
}

static void set_up_store(const struct pebs *pebs, const struct pebs_request *request)
{
	static const u8 old_words[] = {18, 22, 24, 25};
	const struct pmu_counter *counter = request->counter;
	unsigned first_fixed = pebs->format == FIRST_ADAPTIVE_FORMAT ? 8 : 32;

	record_words = pebs->format < FIRST_ADAPTIVE_FORMAT ? old_words[pebs->format]
							    : words_before(groups_of(pebs, request), 0);
	if (BUFFER + request->capacity * record_words > BUFFER_END)
		__builtin_trap();
	/* The other counters' reset values are 0, so a core that takes the wrong one makes no second record. */
	for (unsigned i = 0; i < STORE_WORDS; i++)
		store[i] = i < MARGIN ? 0 : UNWRITTEN;
	store[BASE] = store[INDEX] = (uintptr_t)&store[BUFFER];
	store[MAXIMUM] = (uintptr_t)&store[BUFFER + request->capacity * record_words];
	store[THRESHOLD] =
		(uintptr_t)&store[request->threshold ? BUFFER + request->threshold * record_words : STORE_WORDS];
	store[RESETS + counter->slot + (counter->features & PMU_FIXED ? first_fixed : 0)] =
		pmu_load_value(counter, request->period) & low_bits(counter->width);
	for (unsigned i = 0; i < MARGIN; i++)
		as_set_up[i] = store[i];
}

void pebs_start(const struct pebs *pebs, const struct pebs_request *request)
{
	struct pmu_counter *counter = request->counter;
	struct pmu_setting setting = pmu_setting_for(pebs_event(pebs, counter));
	bool adaptive = pebs->adaptive && !request->basic;

	set_up_store(pebs, request);
	setting.rings = request->rings;
	setting.event.code |= adaptive ? PERFEVTSEL_ADAPTIVE : 0;
	pmu_configure(counter, setting);
	if (adaptive && (counter->features & PMU_FIXED))
		register_write(IA32_FIXED_CTR_CTRL,
			       intel_fixed_control(pmu_here(), ALL_COUNTERS) | FIXED_CTRL_ADAPTIVE(counter->slot));
	pmu_load(counter, request->first);
	register_write(IA32_DS_AREA, (uintptr_t)store);
	if (pebs->adaptive)
		register_write(MSR_PEBS_DATA_CFG, request->groups);
	register_write(IA32_PEBS_ENABLE, counter->status_bit);
}

/* The counter must stop first, or an overflow in between is an ordinary one (Linux, intel_pmu_disable_event). */
u64 pebs_stop(const struct pebs_request *request)
{
	pmu_release(request->counter);
	register_write(IA32_PEBS_ENABLE, 0);
	u64 status = register_read(IA32_PERF_GLOBAL_STATUS);

	if (status)
		register_write(
			IA32_PERF_GLOBAL_OVF_CTRL,
			status & (request->counter->status_bit | GLOBAL_STATUS_OVF_DS_BUFFER | GLOBAL_STATUS_CTR_FRZ));
	return status;
}

s64 pebs_written(unsigned *size)
{
	*size = record_words * sizeof(u64);
	return (s64)(store[INDEX] - as_set_up[BASE]);
}

void pebs_rewind(void)
{
	store[INDEX] = as_set_up[BASE];
}

struct pebs_record pebs_read(const struct pebs *pebs, const struct pebs_request *request, unsigned number)
{
	static const u8 old_places[] = {0, 2, 3, 1, 7, 6, 4, 5}; /* of AX, CX, DX, BX, SP, BP, SI and DI */
	const u64 *words = &store[BUFFER + number * record_words], *state = words;
	bool old = pebs->format < FIRST_ADAPTIVE_FORMAT;
	u32 groups = groups_of(pebs, request);
	struct pebs_record record = {.has_state = old || (groups & PEBS_REGISTERS)};

	if (old) {
		record.counters = pebs->format >= 1 ? words[18] : 0;
		record.eventing = pebs->format >= 2 ? words[22] : 0;
		record.tsc = pebs->format >= 3 ? words[24] : 0;
	} else {
		/* Bits 47 to 32 may hold the retire latency. */
		record.header = words[0] & ~(0xffffULL << 32);
		record.expected_header = (u64)record_words * sizeof(u64) << 48 | groups;
		record.eventing = words[1];
		record.counters = words[2];
		record.tsc = words[3];
		record.xmm = groups & PEBS_XMM ? words + words_before(groups, PEBS_XMM) : NULL;
		record.branches = groups & PEBS_BRANCHES ? words + words_before(groups, PEBS_BRANCHES) : NULL;
		state += words_before(groups, PEBS_REGISTERS);
	}
	if (record.has_state) {
		record.flags = state[0];
		record.address = state[1];
		for (unsigned i = 0; i < ARRAY_SIZE(record.registers); i++)
			record.registers[i] = state[2 + (old && i < sizeof(old_places) ? old_places[i] : i)];
	}
	return record;
}

unsigned pebs_stray_words(void)
{
	u64 end = MIN(store[INDEX], as_set_up[MAXIMUM]);
	unsigned stray = 0;

	for (unsigned i = 0; i < STORE_WORDS; i++)
		if (i != INDEX && (i < BUFFER || (uintptr_t)&store[i] >= end))
			stray += store[i] != (i < MARGIN ? as_set_up[i] : UNWRITTEN);
	return stray;
}
