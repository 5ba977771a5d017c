/* Faults of PEBS. Those with an erratum's number are Core 2's (Linux, intel_clovertown_quirk). */
#include "sim/x86/families/pebs.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

#define CAPABILITIES_OF_PEBS 0x4fc0ULL
#define HOST_ADDRESS 0xffffffff81e01234ULL
#define BASIC_WORDS 4
#define LBR_GROUP_WORDS(groups) (3 * (bit_field(groups, 31, 24) + 1))

#define PEBS_FAULT(name, experiment, verdict, summary, ...)                                                            \
	FAULT(name, ON_INTEL, experiment, verdict, summary, .needs_pebs = true, __VA_ARGS__)

#define ADAPTIVE_FAULT(name, verdict, summary, ...)                                                                    \
	FAULT(name, ON_INTEL, "pebs.records", verdict, summary, .needs_adaptive_pebs = true, __VA_ARGS__)

/* These are words of an adaptive record. */
enum {
	HEADER,
	EVENTING,
	COUNTERS,
	TSC,
};

static void ignore_rings(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->pebs.enable)
		cpu->counters[index].config.rings = ALL_RINGS;
}

PEBS_FAULT("pebs-ring-leaks", "pebs.buffer", "fail", "records come from a ring that was not asked for (AJ67)",
	   .layer.program = ignore_rings);

static void interrupt_late(struct sim_cpu *cpu, struct record *record)
{
	bool was_due = cpu->fault_state == record->index;

	cpu->fault_state = record->interrupts ? record->index + record->length * sizeof(u64) : 0;
	record->interrupts = was_due;
}

PEBS_FAULT("pebs-interrupt-late", "pebs.buffer", "fail", "the buffer's interrupt comes a record late (AJ68)",
	   .layer.record = interrupt_late);

static void flag_only_with_freeze(struct sim_cpu *cpu, struct record *record)
{
	record->sets_status &= (cpu->debug_control & DEBUGCTL_FREEZE_PERFMON_ON_PMI) != 0;
}

PEBS_FAULT("pebs-status-needs-freeze", "pebs.buffer", "fail",
	   "the buffer's status bit is set only with the freeze on (AJ69)", .layer.record = flag_only_with_freeze);

static void leave_lbr_running(struct sim_cpu *cpu, struct record *record)
{
	(void)cpu;
	record->freezes_lbr = false;
}

PEBS_FAULT("pebs-leaves-lbr-running", "lbr.freeze", "fail", "the buffer's interrupt does not freeze the LBR (AJ106)",
	   .needs_lbr = true, .layer.record = leave_lbr_running);

static void pass_maximum(struct sim_cpu *cpu, struct record *record)
{
	bool fitted = cpu->fault_state;

	cpu->fault_state = record->fits;
	record->fits |= fitted;
}

PEBS_FAULT("pebs-overruns-buffer", "pebs.buffer", "fail", "one record is written past the buffer's maximum",
	   .layer.record = pass_maximum);

static void keep_overflow(struct sim_cpu *cpu, struct record *record)
{
	(void)cpu;
	record->clears_overflow = false;
}

PEBS_FAULT("pebs-keeps-overflow", "pebs.buffer", "warn", "a record leaves its counter's status bit set",
	   .layer.record = keep_overflow);

static void enable_for_all(struct sim_cpu *cpu, struct access *access)
{
	if (writes(access, IA32_PEBS_ENABLE) && access->value)
		cpu->pebs.enable |= access->previous;
}

PEBS_FAULT("kvm-pebs-enable-stale", "pebs.buffer", "fail",
	   "a counter makes records after the guest has cleared its PEBS bit (before Linux 6.12.28)",
	   .layer.after = enable_for_all);

static void skip_reload(struct sim_cpu *cpu, struct record *record)
{
	record->reloads = !(record->counters & BIT(counter_index(cpu, last_counter(cpu))));
}

PEBS_FAULT("pebs-no-reload", "pebs.records", "fail", "a record does not reload the last general counter",
	   .layer.record = skip_reload);

static void lose_records(struct sim_cpu *cpu, struct record *record)
{
	record->fits &= !(record->counters & faulty_counters(cpu));
}

PEBS_FAULT("pebs-counter-silent", "pebs.records", "fail", "counter 2 makes no records", .min_counters = 3,
	   .counters = BIT(2), .layer.record = lose_records);

static void lose_branch(struct sim_cpu *cpu, struct lbr_entry *entry)
{
	(void)cpu;
	*entry = (struct lbr_entry){0};
}

PEBS_FAULT("kvm-host-takes-facilities", "pebs.records", "warn",
	   "KVM's host has taken the LBR and moved counters 0 and 1, so these record nothing", .min_counters = 3,
	   .counters = BIT(0) | BIT(1), .layer.record = lose_records, .layer.branch = lose_branch,
	   .layer.cpuid = kvm_show_signature);

/* KVM stops a counter that the host has put on another, and the host puts a lone event on its first. */
static void keep_first_counter(struct sim_cpu *cpu, struct record *record)
{
	(void)cpu;
	record->fits &= record->counters == BIT(0);
}

/* KVM gives up an LBR that is off whenever its thread is scheduled in (intel_pmu_cleanup). */
static void forget_entry(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_FACILITY) && access->value &&
	    (uintptr_t)access->msr->storage - (uintptr_t)cpu->lbr.from < sizeof(cpu->lbr.from) && !cpu->fault_state++)
		*access->msr->storage = 0;
}

PEBS_FAULT("kvm-shares-facilities", "pebs.records", "warn",
	   "as under stock KVM, only counter 0 makes records, and a write to the stopped LBR may be lost",
	   .min_counters = 2, .layer.record = keep_first_counter, .layer.after = forget_entry,
	   .layer.cpuid = kvm_show_signature);

static void hide_format(struct sim_cpu *cpu, struct access *access)
{
	if (access->msr && access->address == IA32_PEBS_ENABLE)
		settle(access, SIM_GENERAL_PROTECTION);
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage &= ~CAPABILITIES_OF_PEBS;
}

PEBS_FAULT("kvm-pebs-without-format", "register.cpuid", "warn",
	   "PEBS is advertised with no format and no IA32_PEBS_ENABLE, as by QEMU's migratable -cpu host",
	   .layer.before = hide_format);
PEBS_FAULT("pebs-reserved-accepted", "pebs.records", "warn", "IA32_PEBS_ENABLE takes a bit for a missing counter",
	   ALTERS(.number = IA32_PEBS_ENABLE, RULE(WRITE_LENIENT)));

static void hide_enable(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads(access, IA32_PEBS_ENABLE))
		access->value = 0;
}

PEBS_FAULT("pebs-enable-reads-zero", "pebs.records", "fail", "IA32_PEBS_ENABLE works, but reads 0",
	   .layer.after = hide_enable);

static void name_no_counter(struct sim_cpu *cpu, struct record *record)
{
	record->words[cpu->machine->pebs < FIRST_ADAPTIVE_FORMAT ? 18 : COUNTERS] = 0;
}

PEBS_FAULT("pebs-status-empty", "pebs.records", "fail", "a record names no counter, as after a race before format 3",
	   .layer.record = name_no_counter);

/* In every format, word 1 is an instruction's address. */
static void record_host(struct sim_cpu *cpu, struct record *record)
{
	if (++cpu->fault_state == 3)
		record->words[EVENTING] = HOST_ADDRESS;
}

PEBS_FAULT("host-record-lands", "pebs.records", "fail", "one record of the host's lands in the guest's buffer",
	   .layer.record = record_host);

static void give_next_address(struct sim_cpu *cpu, struct record *record)
{
	record->words[EVENTING] = cpu->pebs.address;
}

ADAPTIVE_FAULT("pebs-address-skids", "fail", "the eventing address is the next instruction's",
	       .layer.record = give_next_address);

static void use_old_order(struct sim_cpu *cpu, struct record *record)
{
	u64 *registers = record->words + BASIC_WORDS + 2, cx = registers[1];

	(void)cpu;
	if ((u32)record->words[HEADER] == DATA_CFG_REGISTERS) {
		registers[1] = registers[3];
		registers[3] = cx;
	}
}

ADAPTIVE_FAULT("pebs-registers-swapped", "fail", "an adaptive record has BX before CX, as the old formats do",
	       .layer.record = use_old_order);

static void stamp_hosts_time(struct sim_cpu *cpu, struct record *record)
{
	(void)cpu;
	record->words[TSC] += BIT(44);
}

ADAPTIVE_FAULT("pebs-host-time", "warn", "a record has the host's time stamp", .layer.record = stamp_hosts_time);

static void leak_branches(struct sim_cpu *cpu, struct record *record)
{
	u64 header = record->words[HEADER], words = LBR_GROUP_WORDS(header);

	if ((header & DATA_CFG_LBRS) && words < record->length && !sim_branch_types(cpu))
		record->words[record->length - words] = HOST_ADDRESS;
}

ADAPTIVE_FAULT("kvm-pebs-leaks-lbr", "fail", "an adaptive record has the host's branches (before Linux 6.1.88)",
	       .layer.record = leak_branches);

static void drop_fixed_groups(struct sim_cpu *cpu, struct record *record)
{
	(void)cpu;
	if (record->counters >> FIRST_FIXED) {
		record->length = BASIC_WORDS;
		record->words[HEADER] = BASIC_WORDS * sizeof(u64) << 48;
	}
}

ADAPTIVE_FAULT("kvm-fixed-not-adaptive", "fail", "a fixed counter's adaptive bit is ignored (before Linux 6.1.88)",
	       .layer.record = drop_fixed_groups);
