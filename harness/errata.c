/* Finds the erratum, if any, that excuses a case on this machine. */
#include "harness/errata.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "lib/text.h"
#include "lib/vendors.h"

/* An Atom core shows this type in the top byte of CPUID leaf 0x1A. */
#define SMALL_CORE 0x20

static bool matches(const char *glob, const char *text)
{
	return !glob || (text && glob_match(glob, text_length(glob), text));
}

/* Returns the host's Linux version, or 0 if the host did not give it. */
static u32 host_linux(void)
{
	const char *text = option_text("host.kernel");
	u32 parts[3] = {0};

	for (unsigned part = 0; text && part < ARRAY_SIZE(parts); part++) {
		while (*text >= '0' && *text <= '9')
			parts[part] = parts[part] * 10 + (u32)(*text++ - '0');
		text = text_after(text, ".");
	}
	return LINUX(parts[0], parts[1], parts[2]);
}

static bool host_is_free_of(const struct erratum *erratum)
{
	u32 host = host_linux();

	if (erratum->host_setting && matches("0", option_text(erratum->host_setting)))
		return true;
	if (erratum->emulated_only && matches("Y", option_text("host.enable_mediated_pmu")))
		return true;
	if (host && host < erratum->linux_from)
		return true;
	for (size_t i = 0; host && i < ARRAY_SIZE(erratum->backports); i++)
		if (host >> 16 == erratum->backports[i] >> 16 && host >= erratum->backports[i])
			return true;
	return host && erratum->linux_before && host >= erratum->linux_before;
}

static bool is_on_qemu(void)
{
	return matches("QEMU", machine.hypervisor) || matches("qemu", option_text("host.emulator"));
}

/* Where Arm cores differ, a type is a MIDR_EL1, and machine.model is only the boot CPU's part number. */
static unsigned model_here(void)
{
	u32 type = cpu_core_type(cpu_index());

	return type && matches("arm64", machine.arch) ? (unsigned)bit_field(type, 15, 4) : machine.model;
}

static bool is_this_machine(const struct erratum *erratum)
{
	unsigned model = model_here();
	bool model_listed = !erratum->models[0];

	for (unsigned i = 0; i < ARRAY_SIZE(erratum->models) && erratum->models[i]; i++)
		model_listed |= erratum->models[i] == model;
	return model_listed && (!erratum->on_qemu || is_on_qemu()) &&
	       (!erratum->last_model || (model >= erratum->first_model && model <= erratum->last_model)) &&
	       (!erratum->small_core || cpu_core_type(cpu_index()) >> 24 == SMALL_CORE) && !host_is_free_of(erratum) &&
	       (!erratum->stepping || erratum->stepping == machine.stepping) &&
	       (!erratum->microcode_before || machine.microcode < erratum->microcode_before) &&
	       (!erratum->family ||
		(machine.family >= erratum->family && machine.family <= MAX(erratum->family, erratum->last_family))) &&
	       matches(erratum->vendor, vendor_is_amd(machine.vendor) ? VENDOR_AMD : machine.vendor) &&
	       matches(erratum->hypervisor, machine.hypervisor);
}

static bool covers(const struct upset *upset, const struct test_case *test_case, s64 off)
{
	s64 size = upset->size ? upset->size : 1;

	return off >= MIN(size, 0) && off <= MAX(size, 0) && set_size(test_case->counters) <= 1 &&
	       matches(upset->registers, test_case->reg ? test_case->reg->name : NULL) &&
	       matches(upset->workloads, test_case->workload) && matches(upset->events, test_case->event) &&
	       (!upset->value || upset->value == test_case->value);
}

struct excuse excuse_for(const char *experiment, const char *check, const struct test_case *test_case, s64 off)
{
	for_each_registered(errata, erratum)
		for_each_upset(erratum, upset)
			if (matches(upset->experiments, experiment) && matches(upset->checks, check) &&
			    covers(upset, test_case, off) && is_this_machine(erratum))
				return (struct excuse){erratum, upset->noisy};
	return (struct excuse){0};
}
