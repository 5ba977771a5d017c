#include "host/target/vm_config.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/command.h"
#include "host/support/build_tree.h"
#include "host/support/process.h"
#include "host/target/dump_target.h"
#include "host/target/kvm.h"
#include "lib/text.h"

#define STAND_IN "sim:intel"

/* The simulator stands in for a person who is looking round, and never where its pass could be taken for the host's. */
static const char *forbids_stand_in(const struct vm_config *config)
{
	return config->gate ? config->gate : config->qemu ? "--qemu" : config->pin_list ? "--pin" : NULL;
}

static const char *choose_target(struct vm_config *config)
{
	if (config->sets->len || config->fault) {
		complain("using the simulated PMU " STAND_IN ", since --set and --fault need a simulator");
		return STAND_IN;
	}
	config->obstacle = kvm_obstacle();
	if (!config->obstacle) {
		complain("using the target kvm, since this host offers a virtual PMU");
	} else if (!forbids_stand_in(config)) {
		complain("using the simulated PMU " STAND_IN " and not kvm, since %s", config->obstacle->cause);
		return STAND_IN;
	}
	return "kvm";
}

/* QEMU's -m is [size=]N[SUFFIX][,...], in MiB unless the suffix says otherwise. */
static double mebibytes_of(const char *value)
{
	static const char suffixes[] = "BKMGTPE";
	const char *size = strstr(value, "size=");
	char *end;
	double number = strtod(size ? size + strlen("size=") : value, &end);
	const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;

	return suffix ? ldexp(number, 10 * (int)(suffix - suffixes) - 20) : number;
}

/* QEMU would load the image into memory that is not there, and run nothing without a word. */
static bool has_enough_memory(const struct vm_config *config)
{
	char **words = strings_vector(config->qemu_arguments);
	unsigned least = config->target->platform->least_mebibytes;
	const char *value = "";

	for (; words[0] && words[1]; words++)
		if (!strcmp(*words, "-m") || !strcmp(*words, "--m"))
			value = words[1];
	if (mebibytes_of(value) <= 0 || mebibytes_of(value) >= least)
		return true;
	complain("-m %s: %s needs at least %u MiB of memory", value, config->target->name, least);
	return false;
}

static bool prepare_model(struct vm_config *config)
{
	char why[400];

	if (!config->target->model && (config->sets->len || config->fault)) {
		complain("%s needs a simulated target, and %s %s", config->fault ? "--fault" : "--set",
			 config->target->name,
			 config->target->platform->host ? "has QEMU's own counters beneath" : "is not one");
		return false;
	}
	for_each_string(set, config->sets)
		if (!sim_settings_parse_list(&config->settings, set, why, sizeof(why))) {
			complain("--set: %s", why);
			return false;
		}
	return !config->fault || target_check_fault(config->target, config->fault);
}

static bool parse_pin(const char *word, unsigned *pin)
{
	cpu_set_t allowed;
	u64 cpu;

	if (!text_to_number(word, strlen(word), &cpu) || cpu >= CPU_SETSIZE ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(cpu, &allowed)) {
		complain("--pin: '%s' is not a host CPU that this process may use", word);
		return false;
	}
	*pin = (unsigned)cpu;
	return true;
}

static bool prepare_pins(struct vm_config *config)
{
	bool good = false;
	g_autoptr(GPtrArray) words = strings_split(config->pin_list, ",");

	if (!config->cpus)
		config->cpus = MIN(MAX(words->len, 1), VM_MAX_CPUS);
	if (!config->target->platform->uses_kvm)
		complain("--pin needs the target kvm");
	else if (words->len != config->cpus)
		complain("--pin needs one host CPU for each vCPU: %llu, not %u", config->cpus, words->len);
	else
		good = true;
	for (size_t i = 0; good && i < words->len; i++)
		good = parse_pin(words->pdata[i], &config->pins[i]);
	return good;
}

bool vm_config_prepare(struct vm_config *config)
{
	config->target = config->cpuid_path
				 ? dump_target(config)
				 : target_find(config->target_name ? config->target_name : choose_target(config));
	if (!config->target || !prepare_model(config) || (config->pin_list && !prepare_pins(config)))
		return false;
	if (config->migrate && !config->target->platform->migrates) {
		complain("QEMU cannot migrate a %s machine; see 'barepmu list targets' for the others",
			 config->target->platform->name);
		return false;
	}
	if ((config->host_kernel || config->host_appends->len) && !config->target->platform->host) {
		complain("%s needs a nested target, and %s is not one",
			 config->host_kernel ? "--host-kernel" : "--host-append", config->target->name);
		return false;
	}
	config->cpus = MAX(config->cpus, 1);
	return has_enough_memory(config);
}

bool vm_config_check_build(const struct vm_config *config)
{
	const struct platform *platform = config->target->platform;
	const struct simulator *simulator = platform_simulator(platform);

	if (platform->host && !(build_is_current(platform->host_init) && build_is_current(NESTED_KERNEL_SCRIPT)))
		return false;
	return !simulator || (build_is_current(simulator->image) && build_is_current(simulator->plugin));
}

const char *vm_config_qemu(const struct vm_config *config)
{
	return config->qemu ? config->qemu : config->target->arch->qemu;
}

/* run.sh names tools/setup here, so that packages are installed only for a command that can run. */
static bool get_packages(const struct vm_config *config)
{
	char *argv[4] = {getenv("BAREPMU_SETUP")}, **next = argv + 1;
	struct process process;

	if (config->target->platform->host)
		*next++ = "nested";
	if (!config->qemu && !program_exists(vm_config_qemu(config)))
		*next++ = (char *)config->target->arch->qemu_package;
	return !argv[0] || !argv[1] ||
	       (process_start(&process, argv, PROCESS_TERMINAL) && !process_finish(&process, LONGEST_LIMIT * 1000ULL));
}

int vm_config_check_host(const struct vm_config *config)
{
	const struct kvm_obstacle *obstacle = config->target->platform->uses_kvm ? kvm_obstacle() : NULL;

	if (config->cpuid_path && !dump_target_may_boot(config))
		return EXIT_UNTESTED;
	if (obstacle && !config->target_name) {
		complain("this host's PMU cannot be tested: %s", obstacle->cause);
		complain("remedy: %s", obstacle->remedy);
		complain("the simulator does not stand in for a run with %s. To test a model instead, name it: "
			 "--target " STAND_IN,
			 forbids_stand_in(config));
		return EXIT_UNTESTED;
	}
	if (!get_packages(config))
		return EXIT_ERROR;
	if (!program_exists(vm_config_qemu(config))) {
		if (config->qemu)
			complain("--qemu: %s is not a program that can be run", config->qemu);
		else
			complain("%s is not in PATH: install the package %s, or name one with --qemu",
				 vm_config_qemu(config), config->target->arch->qemu_package);
		return config->qemu ? EXIT_BAD_INPUT : EXIT_ERROR;
	}
	if (!obstacle)
		return EXIT_PASSED;
	complain("%s: %s", obstacle->can_boot ? "the guest will have no PMU" : "KVM cannot be used", obstacle->cause);
	complain("remedy: %s", obstacle->remedy);
	return obstacle->can_boot ? EXIT_PASSED : EXIT_UNTESTED;
}

const char *vm_config_qemu_version(const struct vm_config *config)
{
	static char *version;

	if (!version) {
		char *const argv[] = {(char *)vm_config_qemu(config), "--version", NULL};
		g_autofree char *printed = NULL;
		const char *found = process_run(argv, 30, &printed) ? NULL : strstr(printed, "version ");

		version = g_strdelimit(g_strdup(found ? found + strlen("version ") : "unknown"), "\n", '\0');
	}
	return version;
}

char *vm_config_firmware(const struct vm_config *config, const char *name)
{
	static GPtrArray *folders;

	if (!folders) {
		char *const argv[] = {(char *)vm_config_qemu(config), "-L", "help", NULL};
		g_autofree char *printed = NULL;

		process_run(argv, 30, &printed);
		folders = strings_split(printed, "\n");
	}
	for_each_string(folder, folders) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (!access(path, R_OK))
			return g_steal_pointer(&path);
	}
	return NULL;
}

void vm_config_init(struct vm_config *config)
{
	config->sets = strings_new();
	config->appends = strings_new();
	config->host_appends = strings_new();
	config->qemu_arguments = strings_new();
}

void vm_config_free(struct vm_config *config)
{
	g_ptr_array_unref(config->sets);
	g_ptr_array_unref(config->appends);
	g_ptr_array_unref(config->host_appends);
	g_ptr_array_unref(config->qemu_arguments);
}
