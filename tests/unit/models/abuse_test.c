/* Any guest may do anything to any model, with any fault: the simulator must stay within its own state. */
#include <string.h>

#include "lib/format.h"
#include "sim/x86/faults/fault.h"
#include "tests/unit/models/guest.h"

#define CPUS 2
#define ACTIONS 2000

static u64 some_value(u64 *random)
{
	static const u64 likely[] = {0, 0xf, 0x333, 0x5300c0, 0x5300c2, 0x39000, 0xffffff00, 0xffffffffff00};

	return random_next(random) % 3 ? likely[random_next(random) % ARRAY_SIZE(likely)] : random_next(random);
}

static void act(u64 *random)
{
	u32 msr = cpu->msrs[random_next(random) % cpu->msr_count].number;
	u64 value = some_value(random);

	switch (random_next(random) % 10) {
	case 0:
		sim_rdpmc(cpu, (u32)value & 0xc000003f, &value);
		sim_rdpmc(cpu, 0x20000000, &value); /* the metrics, which are no counter */
		break;
	case 1:
		assert_true(sim_models_msr(msr));
		sim_rdmsr(cpu, msr, &value);
		break;
	case 2:
		run_until(SIM_SIGNAL_PMI, value % 1000);
		sim_pmi_accepted(cpu);
		sim_interrupt(cpu);
		break;
	case 3:
		sim_halt(cpu, value % 1000);
		sim_migrated(cpu);
		break;
	case 4:
		cpuid((u32)value & 0xc000003f, (u32)(value >> 32) % 4);
		sim_apic_write(cpu, (u32)value & 0xff0, (u32)(value >> 32));
		break;
	default:
		sim_wrmsr(cpu, msr, value);
	}
}

static void abuse(const char *line)
{
	u64 random = strlen(line);

	boot_cpus(line, CPUS);
	for (unsigned action = 0; action < ACTIONS; action++) {
		cpu = sim_cpu(action % CPUS);

		u64 clock = sim_clock(cpu);

		act(&random);
		assert_true(sim_clock(cpu) >= clock);
		assert_true(sim_budget(cpu) >= 1 && sim_halt_budget(cpu) >= 1);
		assert_in_range(cpu->msr_count, 1, MAX_REGISTERS);
		for_each_in_set(index, cpu->present)
			assert_true(cpu->counters[index].value <= counter_mask(&cpu->counters[index]));
	}
}

static void every_version_of_every_model(void **state)
{
	char line[128];

	(void)state;
	for_each_registered(sim_models, model) {
		/* The model of a dump with no PMU has no version, and no register to abuse. */
		for (unsigned version = MAX(model->version.min, 1); version <= model->version.max; version++) {
			const struct part *part = &model->parts[version - model->version.min];

			format(line, sizeof(line), "model=%s version=%u counters=%u width=%u noise=%u", model->name,
			       version, part->counters.max, part->width.max, version % 2);
			abuse(line);
		}
	}
}

static void every_fault_on_each_of_its_targets(void **state)
{
	char line[128];

	(void)state;
	for_each_registered(sim_faults, fault) {
		for (const char *target = fault->targets; (target = strchr(target, ':')); target++) {
			format(line, sizeof(line), "model=%.*s fault=%s", (int)strcspn(target + 1, ","), target + 1,
			       fault->name);
			/* Only Intel's version 6 lies beyond a model's default. */
			if (fault->min_version == 6)
				format_append(line, sizeof(line), " version=6");
			abuse(line);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_of_every_model),
		cmocka_unit_test(every_fault_on_each_of_its_targets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
