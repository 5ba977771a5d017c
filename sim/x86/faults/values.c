/* A counter does not keep what is written to it, or does not read as it holds. */
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

static void narrow(struct sim_cpu *cpu)
{
	for_each_in_set(index, faulty_counters(cpu))
		cpu->counters[index].width -= (unsigned)planted->amount;
}

FAULT("wrong-width", ON_BOTH, "register.width", "fail", "the last general counter is 8 bits narrower than advertised",
      .counters = LAST_GENERAL, .amount = 8, .layer.boot = narrow);
FAULT("fixed-wrong-width", ON_INTEL, "register.width", "fail", "fixed counter 2 is one bit narrower than advertised",
      .min_version = 2, .counters = FIXED(2), .amount = 1, .layer.boot = narrow);
FAULT("fixed-alias-takes-excess", "sim:hybrid", "register.width", "warn",
      "fixed counter 0 refuses bits above its width at one address, and drops them at the other",
      ALTERS(.number = IA32_PMC_FX0_CTR, RULE(WRITE_LENIENT)));

static void zero_extend(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER) && access->msr->rule == WRITE_SIGN_EXTENDED &&
	    access->counter == last_counter(cpu))
		access->counter->value &= low_bits(32);
}

FAULT("no-sign-extension", ON_INTEL, "register.width", "fail",
      "a 32-bit write to the last general counter is not sign-extended", .layer.after = zero_extend);

static void refuse_high_half(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER) && (access->value & ~counter_mask(access->counter)))
		settle(access, SIM_GENERAL_PROTECTION);
}

FAULT("negative-period-refused", ON_BOTH, "register.width", "warn",
      "every write to a counter with bits above its width faults", .layer.before = refuse_high_half);

static void write_before_refusing(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER) && access->msr->rule == WRITE_STRICT)
		access->counter->value = access->value & counter_mask(access->counter);
}

FAULT("refused-write-lands", ON_INTEL, "register.width", "fail",
      "a write with bits above the width faults, but changes the counter all the same", .min_version = 2,
      .layer.before = write_before_refusing);

static void keep_excess(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = access->value & ~counter_mask(access->counter);
	else if (is_read(access, ROLE_COUNTER))
		access->value |= access->counter->fault_state;
}

FAULT("excess-bits-kept", ON_AMD, "register.width", "fail",
      "RDMSR gives back the bits that were written above the width", .layer.after = keep_excess);

static void refuse_aliases(struct sim_cpu *cpu)
{
	for_each_register(msr, cpu, ROLE_COUNTER)
		if (msr->number >= IA32_A_PMC0)
			msr->rule = WRITE_FAULTS;
}

FAULT("full-width-writes-refused", ON_INTEL, "register.width", "fail",
      "full-width writes are advertised, but their registers are read-only", .min_version = 4,
      .layer.boot = refuse_aliases);

static void misdirect_write(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER) && access->counter == last_counter(cpu))
		cpu->counters[0].value = access->counter->value;
}

FAULT("write-hits-two-counters", ON_BOTH, "register.read-back", "fail",
      "a write to the last general counter also lands in the first", .min_counters = 2, .layer.after = misdirect_write);

static void write_fixed_twin(struct sim_cpu *cpu, struct access *access)
{
	struct counter *fixed = &cpu->counters[FIRST_FIXED];

	if (is_write(access, ROLE_COUNTER) && access->counter == &cpu->counters[0] && is_running(cpu, fixed))
		fixed->value = (fixed->value - 7) & counter_mask(fixed);
}

FAULT("write-upsets-fixed", ON_INTEL, "overflow.bystanders", "fail",
      "a write to general counter 0 takes events from fixed counter 0, if that runs", .min_version = 2,
      .counters = FIXED(0), .layer.after = write_fixed_twin);

static void lose_high_half(struct sim_cpu *cpu, const struct step *step)
{
	if (step->kind == STEP_CPUID)
		last_counter(cpu)->value &= low_bits(32);
}

FAULT("exit-truncates-counter", ON_BOTH, "register.still", "fail",
      "a CPUID exit saves only the low 32 bits of the last general counter", .layer.stepped = lose_high_half);

/* In the next two faults, a counter's fault_state is its base: what it held when it was last started. */
static void note_bases(struct sim_cpu *cpu, struct access *access)
{
	(void)access;
	for_each_in_set(index, cpu->present & ~cpu->running)
		cpu->counters[index].fault_state = cpu->counters[index].value;
}

static void replace_only_base(struct sim_cpu *cpu, struct access *access)
{
	struct counter *counter = access->counter;

	if (!is_write(access, ROLE_COUNTER) || !is_running(cpu, counter))
		return;

	u64 live = access->previous - counter->fault_state;

	counter->fault_state = counter->value;
	counter->value = (counter->value + live) & counter_mask(counter);
}

FAULT("kvm-wrmsr-running-counter", ON_BOTH, "register.write-running", "fail",
      "a write to a running counter keeps the events counted since it was started",
      .layer = {.before = note_bases, .after = replace_only_base});

static void read_saved_value(struct sim_cpu *cpu, struct access *access)
{
	note_bases(cpu, access);
	if (is_read(access, ROLE_COUNTER))
		access->value = access->counter->fault_state;
}

FAULT("rdmsr-reads-stale", ON_BOTH, "register.routes", "fail",
      "RDMSR of a running counter gives what it held when it was started", .layer.after = read_saved_value);

/* fault_state is what the last read returned. */
static void roll_back(struct sim_cpu *cpu, struct access *access)
{
	struct counter *counter = last_counter(cpu);

	if (access->counter != counter)
		return;
	if (access->kind == ACCESS_WRMSR) {
		counter->fault_state = 0;
		return;
	}

	u64 taken_back = random_between(&cpu->random, 1, 9);

	if (is_running(cpu, counter) && counter->fault_state > taken_back && one_in(&cpu->random, 32))
		counter->value = counter->fault_state - taken_back;
	counter->fault_state = counter->value;
}

FAULT("roll-back", ON_BOTH, "shrink.reads", "fail",
      "the last general counter now and then reads up to 9 lower than before", .layer.before = roll_back);

static void tear_read(struct sim_cpu *cpu, struct access *access)
{
	if (access->counter != last_counter(cpu))
		return;

	u64 high_half = access->counter->value & ~low_bits(32);

	if (access->kind != ACCESS_WRMSR)
		access->value = (access->value & low_bits(32)) | access->counter->fault_state;
	access->counter->fault_state = high_half;
}

FAULT("torn-read", ON_BOTH, "shrink.reads", "fail", "the last general counter's high half lags one read behind a carry",
      .layer.after = tear_read);
