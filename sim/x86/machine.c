/* Builds the machine that the settings ask for, or says why not. */
#include "sim/x86/machine.h"

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"
#include "sim/x86/dump.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/faults/fault.h"

static struct sim_machine machine;
static struct sim_cpu cpus[SIM_MAX_CPUS];

struct request {
	const struct sim_settings *settings;
	char *why;
	size_t why_size;
};

static bool choose_model(const struct request *request)
{
	for_each_registered(sim_models, model)
		if (text_equal(model->name, request->settings->model))
			machine.model = model;
	if (!machine.model)
		format(request->why, request->why_size, "there is no x86 model '%s'", request->settings->model);
	if (machine.model && request->settings->dump.count)
		return adopt_dump(&machine, &request->settings->dump, request->why, request->why_size);
	return machine.model;
}

/* A real part's facility is there or not, and AMD has no legacy LBR. */
static bool is_all_or_nothing(enum sim_key key)
{
	return (key == SIM_KEY_PEBS || key == SIM_KEY_LBR) && (machine.dump || text_equal(machine.model->vendor, AMD));
}

static bool choose(const struct request *request, enum sim_key key, struct choice choice, unsigned *chosen)
{
	u64 value = sim_setting(request->settings, key, choice.usual);
	bool ends_only = is_all_or_nothing(key);

	*chosen = (unsigned)value;
	if (ends_only ? value == choice.min || value == choice.max : value >= choice.min && value <= choice.max)
		return true;
	format(request->why, request->why_size, "%s=%llu: ", sim_keys[key].name, value);
	format_append(request->why, request->why_size, machine.dump ? "the processor of --cpuid" : "sim:%s",
		      machine.model->name);
	if (key != SIM_KEY_VERSION && machine.model->version.min != machine.model->version.max)
		format_append(request->why, request->why_size, " version %u", machine.version);
	if (choice.min == choice.max)
		format_append(request->why, request->why_size, " takes only %u", choice.min);
	else
		format_append(request->why, request->why_size, " takes %u %s %u", choice.min, ends_only ? "or" : "to",
			      choice.max);
	return false;
}

static bool choose_part(const struct request *request)
{
	if (!choose(request, SIM_KEY_VERSION, machine.model->version, &machine.version))
		return false;
	machine.part = &machine.model->parts[machine.version - machine.model->version.min];
	return choose(request, SIM_KEY_COUNTERS, machine.part->counters, &machine.counters) &&
	       choose(request, SIM_KEY_FIXED, machine.part->fixed, &machine.fixed) &&
	       choose(request, SIM_KEY_WIDTH, machine.part->width, &machine.width) &&
	       choose(request, SIM_KEY_APIC_MODE, machine.model->apic, &machine.apic) &&
	       choose(request, SIM_KEY_SVM, (struct choice){.max = machine.model->has_svm}, &machine.svm) &&
	       choose(request, SIM_KEY_VMX, (struct choice){.max = machine.model->has_vmx}, &machine.vmx);
}

/* VM entries and exits switch none of their registers, so there are none under vmx=1. */
static bool choose_facilities(const struct request *request)
{
	const struct part none = {0}, *part = machine.vmx ? &none : machine.part;

	if (!choose(request, SIM_KEY_PEBS, part->pebs, &machine.pebs) ||
	    !choose(request, SIM_KEY_LBR, part->lbr, &machine.lbr)) {
		format_append(request->why, request->why_size, "%s", machine.vmx ? " with vmx=1" : "");
		return false;
	}
	machine.has_pebs = machine.pebs || (part->has_pebs_format_0 && !request->settings->given[SIM_KEY_PEBS]);
	return true;
}

static void tune(const struct sim_settings *settings)
{
	const struct costs *usual = &machine.model->costs;

	machine.costs = (struct costs){
		.rdpmc = sim_setting(settings, SIM_KEY_RDPMC, usual->rdpmc),
		.rdmsr = sim_setting(settings, SIM_KEY_RDMSR, usual->rdmsr),
		.wrmsr = sim_setting(settings, SIM_KEY_WRMSR, usual->wrmsr),
		.apic = sim_setting(settings, SIM_KEY_APIC, usual->apic),
		.pmi = sim_setting(settings, SIM_KEY_PMI, usual->pmi),
		.cpuid = usual->cpuid,
	};
	machine.skid = sim_setting(settings, SIM_KEY_SKID, 0);
	machine.noise_seed = sim_setting(settings, SIM_KEY_NOISE, 0);
	machine.shows_long_mode = !machine.model->is_32_bit || sim_setting(settings, SIM_KEY_LONG_MODE, 0);
}

static bool stack_layers(const struct request *request, const struct layer **top, unsigned facilities)
{
	for (unsigned i = 0; i < ARRAY_SIZE(machine.model->layers) && machine.model->layers[i]; i++)
		*top++ = machine.model->layers[i];
	for (unsigned i = 0; i < ARRAY_SIZE(machine.dump_layers) && machine.dump_layers[i]; i++)
		*top++ = machine.dump_layers[i];
	for (unsigned i = 0; i < facilities && machine.model->facilities[i]; i++)
		*top++ = machine.model->facilities[i];
	if (machine.noise_seed)
		*top++ = &noise_layer;
	if (!request->settings->fault[0])
		return true;
	*top = find_fault(&machine, request->settings->fault, request->why, request->why_size);
	return *top;
}

static void boot(struct sim_cpu *cpu, unsigned index)
{
	memset(cpu, 0, sizeof(*cpu));
	cpu->machine = &machine;
	cpu->layers = machine.layers;
	cpu->index = index;
	cpu->signature = machine.part->signature;
	cpu->instructions_per_cycle = 1;
	cpu->cycles_per_mille = PER_MILLE;
	cpu->random = ~machine.noise_seed - index;
	CALL_LAYERS(cpu, boot);
	reprogram(cpu);
}

bool sim_create(const struct sim_settings *settings, unsigned cpu_count, char *why, size_t why_size)
{
	const struct request request = {settings, why, why_size};

	machine = (struct sim_machine){.cpu_count = cpu_count};
	if (cpu_count < 1 || cpu_count > SIM_MAX_CPUS) {
		format(why, why_size, "the simulator takes 1 to %u CPUs, not %u", SIM_MAX_CPUS, cpu_count);
		return false;
	}
	if (!choose_model(&request) || !choose_part(&request) || !choose_facilities(&request))
		return false;
	tune(settings);
	if (!stack_layers(&request, machine.layers, MAX_FACILITIES) || !stack_layers(&request, machine.plain_layers, 0))
		return false;
	for (unsigned index = 0; index < cpu_count; index++)
		boot(&cpus[index], index);
	return true;
}

struct sim_cpu *sim_cpu(unsigned index)
{
	return &cpus[index];
}

enum sim_apic sim_apic_at_boot(void)
{
	return machine.apic;
}

void sim_migrated(struct sim_cpu *cpu)
{
	CALL_LAYERS(cpu, migrated);
	reprogram(cpu);
}
