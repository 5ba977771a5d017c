/* The part of CPUID that is not about the PMU: who made this CPU, how old it is, and that it is simulated. */
#include "lib/format.h"
#include "lib/memory.h"
#include "sim/x86/dump.h"

#define HYPERVISOR_LEAVES 0x40000000U

#define FEATURE_INVARIANT_TSC (1U << 8)
#define FEATURES_OF_64_BIT_PARTS (1U << 29 | 1U << 27 | 1U << 20) /* long mode, RDTSCP, NX */

/* APIC IDs are CPU numbers, all in one package. */
#define PACKAGE_SHIFT 3

void show_hypervisor(struct sim_cpuid *result, u32 last_leaf, const char signature[12])
{
	result->eax = last_leaf;
	memcpy(&result->ebx, signature, 4);
	memcpy(&result->ecx, signature + 4, 4);
	memcpy(&result->edx, signature + 8, 4);
}

void show_simulator(struct sim_cpuid *result, u32 leaf)
{
	show_hypervisor(result, leaf, "barepmu-sim");
}

static void show_vendor(const struct sim_machine *machine, u32 last_leaf, struct sim_cpuid *result)
{
	result->eax = last_leaf;
	memcpy(&result->ebx, machine->model->vendor, 4);
	memcpy(&result->edx, machine->model->vendor + 4, 4);
	memcpy(&result->ecx, machine->model->vendor + 8, 4);
}

static void show_features(const struct sim_cpu *cpu, struct sim_cpuid *result)
{
	const struct sim_machine *machine = cpu->machine;

	result->eax = cpu->signature;
	result->ebx = (result->ebx & 0xffff) | cpu->index << 24;
	result->edx &= ~FEATURE_MULTIPLE_THREADS;
	if (machine->cpu_count > 1 && !machine->model->is_32_bit) {
		result->ebx |= machine->cpu_count << 16;
		result->edx |= FEATURE_MULTIPLE_THREADS;
	}
	if (!machine->shows_long_mode) {
		result->ecx &= FEATURE_X2APIC;
		result->edx &= ~machine->part->missing_features;
	}
	/* Only leaf 0xD tells what XSAVE holds. */
	if (machine->part->last_leaf < 0xd)
		result->ecx &= ~FEATURES_OF_XSAVE;
	result->ecx |= FEATURE_HYPERVISOR;
}

static void show_topology(const struct sim_cpu *cpu, u32 level, struct sim_cpuid *result)
{
	bool paired = cpu->machine->model->has_siblings && cpu->machine->cpu_count > 1;

	*result = (struct sim_cpuid){.ecx = level & 0xff, .edx = cpu->index};
	if (level > 1)
		return;
	result->eax = level ? PACKAGE_SHIFT : paired;
	result->ebx = level ? cpu->machine->cpu_count : 1U + paired;
	result->ecx |= (level + 1) << 8;
}

static void show_brand(const struct sim_machine *machine, u32 part, struct sim_cpuid *result)
{
	char brand[3 * sizeof(*result)] = {0};

	format(brand, sizeof(brand), "barepmu simulated %s", machine->model->name);
	memcpy(result, brand + part * sizeof(*result), sizeof(*result));
}

static bool has_leaf(const struct sim_machine *machine, u32 leaf)
{
	u32 last_extended = machine->part->last_extended_leaf;

	if (leaf < CPUID_EXTENDED)
		return leaf <= machine->part->last_leaf;
	return leaf <= last_extended || (machine->shows_long_mode && leaf <= CPUID_EXTENDED + 8);
}

static void identify(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	const struct sim_machine *machine = cpu->machine;

	switch (leaf) {
	case 0:
		show_vendor(machine, machine->part->last_leaf, result);
		break;
	case 1:
		show_features(cpu, result);
		break;
	case 0xb:
		show_topology(cpu, subleaf, result);
		break;
	case CPUID_EXTENDED:
		show_vendor(machine, MAX(machine->part->last_extended_leaf, machine->shows_long_mode ? leaf + 8 : 0),
			    result);
		break;
	case CPUID_EXTENDED + 1:
		result->eax = cpu->signature;
		if (!machine->shows_long_mode)
			*result = (struct sim_cpuid){
				.eax = cpu->signature,
				.edx = result->edx & ~(machine->part->missing_features | FEATURES_OF_64_BIT_PARTS)};
		break;
	case BRAND_LEAF ... BRAND_LEAF + 2:
		show_brand(machine, leaf - BRAND_LEAF, result);
		break;
	case CPUID_EXTENDED + 7:
		*result = (struct sim_cpuid){.edx = machine->model->is_32_bit ? 0 : FEATURE_INVARIANT_TSC};
		break;
	case 7:
		if (machine->part->last_leaf < 0xd)
			result->ebx &= ~FEATURES_OF_AVX2;
		break;
	case 2: /* caches, features and address sizes stay QEMU's */
	case 4:
	case 0xd:
	case CPUID_EXTENDED + 5:
	case CPUID_EXTENDED + 6:
	case CPUID_EXTENDED + 8:
		break;
	default:
		*result = (struct sim_cpuid){0};
	}
}

void sim_cpuid(struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	bool is_hypervisors = leaf >= HYPERVISOR_LEAVES && leaf < CPUID_EXTENDED;

	if (has_leaf(cpu->machine, leaf))
		identify(cpu, leaf, subleaf, result);
	else
		*result = (struct sim_cpuid){0};
	if (leaf == HYPERVISOR_LEAVES)
		show_simulator(result, leaf);
	if (is_hypervisors || has_leaf(cpu->machine, leaf)) {
		CALL_LAYERS(cpu, cpuid, leaf, subleaf, result);
	}
	retire_trapped(cpu, STEP_CPUID, cpu->machine->costs.cpuid);
}
