#include "host/target/kvm.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/support/files.h"
#include "lib/text.h"

#define ENABLE_PMU "/sys/module/kvm/parameters/enable_pmu"
#define PERF_DEVICES "/sys/bus/event_source/devices/"
#define GET_DEVICE                                                                                                     \
	"turn on VT-x or SVM in the firmware (in a VM, nested virtualisation), then 'modprobe kvm_intel' or "          \
	"'modprobe kvm_amd'; give a container the device"
#define LOAD_MODULE "load kvm_intel or kvm_amd, and look in dmesg for KVM's reason"
#define BOOT_ITSELF                                                                                                    \
	"boot barepmu on the machine itself: 'barepmu image kexec' from this Linux, or 'barepmu image disk' in a "     \
	"cloud"

static const struct kvm_obstacle no_kernel = {"not-x86", false, "barepmu has no kernel for this host's processor",
					      "use an x86-64, arm64 or POWER host"};
static const struct kvm_obstacle no_device = {"no-device", false, "there is no /dev/kvm", GET_DEVICE};
static const struct kvm_obstacle pmu_but_no_device = {"pmu-but-no-device", false, "there is no /dev/kvm",
						      GET_DEVICE
						      ". Or, since this machine has a PMU of its own, " BOOT_ITSELF};
static const struct kvm_obstacle no_permission = {"no-permission", false, "you may not open /dev/kvm",
						  "run 'sudo usermod -aG kvm $USER' and log in again"};
static const struct kvm_obstacle unusable_device = {"unusable-device", false, "/dev/kvm cannot be opened", LOAD_MODULE};
static const struct kvm_obstacle pmu_but_unusable_device = {
	"pmu-but-unusable-device", false, "/dev/kvm cannot be opened",
	LOAD_MODULE ". Or, since this machine has a PMU of its own, " BOOT_ITSELF};
static const struct kvm_obstacle hybrid_host = {
	"hybrid-host", true, "this host has two kinds of core, and KVM offers no PMU on such processors",
	"turning off the efficiency cores in the firmware may help; or " BOOT_ITSELF};
/* KVM goes by CPUID's hybrid flag, which some boards leave set with the efficiency cores off (intel_pmu_init). */
static const struct kvm_obstacle disabled_or_flagged = {"disabled-or-flagged", true,
							"KVM's enable_pmu parameter is off",
							"reload the kvm module with enable_pmu=1. If it stays off, the "
							"firmware still marks this processor as hybrid: " BOOT_ITSELF};
static const struct kvm_obstacle no_host_pmu = {
	"no-host-pmu", true, "this host has no PMU itself",
	"if it is a VM, have its hypervisor expose one, or use a bare-metal host; 'dmesg | grep \"Performance "
	"Events\"' says what Linux found"};
static const struct kvm_obstacle pmu_disabled = {
	"pmu-disabled", true, "KVM's enable_pmu parameter is off",
	"reload the kvm module with enable_pmu=1, or boot the host with kvm.enable_pmu=1; or " BOOT_ITSELF};

static const struct kvm_obstacle arm_no_device = {
	"arm-no-device", false, "there is no usable /dev/kvm",
	"Linux must start at EL2, as it does on a bare-metal host; 'dmesg | grep -i kvm' says whether it did. Give a "
	"container the device. Or boot barepmu on the machine itself, from 'barepmu image efi' or 'barepmu image "
	"disk'"};
static const struct kvm_obstacle arm_no_host_pmu = {"arm-no-host-pmu", true, "Linux has found no PMUv3 on this host",
						    "its device tree or ACPI tables must name the PMU's interrupt; "
						    "'dmesg | grep perfevents' says what Linux found"};
static const struct kvm_obstacle arm_mixed_cores = {
	"arm-mixed-cores", false, "this host has several kinds of core, and KVM gives a guest the PMU of only one",
	"run barepmu under 'taskset -c LIST', with the list in one of " PERF_DEVICES "armv*/cpus"};
static const struct kvm_obstacle power_no_device = {
	"power-no-device", false, "there is no usable /dev/kvm",
	"run 'modprobe kvm_hv', on a PowerNV host or in a partition that may run guests; give a container the device"};
static const struct kvm_obstacle power_no_host_pmu = {"power-no-host-pmu", true, "Linux has found no PMU on this host",
						      "'dmesg | grep \"performance monitor\"' says what Linux found"};
static const struct kvm_obstacle power_kvm_pr = {"power-kvm-pr", true, "this host's KVM is kvm_pr, which has no PMU",
						 "run 'modprobe kvm_hv', on a PowerNV host"};

/* The mediated PMU's switch is a parameter of the vendor's module. */
static const char *const setting_files[] = {
	ENABLE_PMU,
	"/sys/module/kvm_intel/parameters/enable_mediated_pmu",
	"/sys/module/kvm_amd/parameters/enable_mediated_pmu",
	"/sys/module/kvm/parameters/ignore_msrs",
	"/proc/sys/kernel/nmi_watchdog",
	"/proc/sys/kernel/perf_event_max_sample_rate",
};

static char *host_path(const char *path)
{
	const char *root = getenv("BAREPMU_HOST_ROOT");

	return g_strdup_printf("%s%s", root ? root : "", path);
}

/* Returns 0 or the errno. */
static int try_opening(const char *path, int mode)
{
	g_autofree char *full = host_path(path);
	int descriptor = open(full, mode | O_CLOEXEC), cause = descriptor < 0 ? errno : 0;

	if (descriptor >= 0)
		close(descriptor);
	return cause;
}

static char *read_setting(const char *path)
{
	g_autofree char *full = host_path(path);

	return read_first_line(full);
}

/* Kernels before 5.17 have no such switch. */
static bool pmu_is_disabled(void)
{
	g_autofree char *value = read_setting(ENABLE_PMU);

	return value && (*value == 'N' || *value == '0');
}

/* Linux registers cpu_atom by the model's number, even on a part that has only performance cores. */
static const struct kvm_obstacle *explain_disabled_pmu(void)
{
	if (try_opening(PERF_DEVICES "cpu_atom", O_PATH))
		return &pmu_disabled;

	g_autofree char *small_cores = read_setting(PERF_DEVICES "cpu_atom/cpus");
	bool none = !try_opening(PERF_DEVICES "cpu_atom/cpus", O_PATH) && (!small_cores || !*small_cores);

	return none ? &disabled_or_flagged : &hybrid_host;
}

static const struct kvm_obstacle *x86_obstacle(int cause)
{
	bool has_pmu = !try_opening(PERF_DEVICES "cpu", O_PATH) || !try_opening(PERF_DEVICES "cpu_core", O_PATH);

	if (cause == ENOENT)
		return has_pmu ? &pmu_but_no_device : &no_device;
	if (cause)
		return has_pmu ? &pmu_but_unusable_device : &unusable_device;
	if (!has_pmu)
		return &no_host_pmu;
	return pmu_is_disabled() ? explain_disabled_pmu() : NULL;
}

/* Whether a list such as "0-3,6" has any CPU that this process may use. */
static bool has_allowed_cpu(const char *list)
{
	g_autoptr(GPtrArray) ranges = strings_split(list, ",");
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return true;
	for_each_string(range, ranges) {
		char *end;
		unsigned long first = strtoul(range, &end, 10), last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &allowed))
				return true;
	}
	return false;
}

/* Linux has a device for each kind of core, as armv8_pmuv3_0 or armv8_cortex_a72. */
static const struct kvm_obstacle *arm_obstacle(int cause)
{
	g_autofree char *folder = host_path(PERF_DEVICES);
	g_autoptr(GDir) devices = g_dir_open(folder, 0, NULL);
	unsigned kinds = 0;

	for (const char *name; devices && (name = g_dir_read_name(devices));) {
		g_autofree char *path = g_strdup_printf(PERF_DEVICES "%s/cpus", name);
		g_autofree char *cpus = text_after(name, "armv") ? read_setting(path) : NULL;

		kinds += cpus && has_allowed_cpu(cpus);
	}
	return cause ? &arm_no_device : !kinds ? &arm_no_host_pmu : kinds > 1 ? &arm_mixed_cores : NULL;
}

static const struct kvm_obstacle *power_obstacle(int cause)
{
	if (cause)
		return &power_no_device;
	if (!try_opening("/sys/module/kvm_pr", O_PATH) && try_opening("/sys/module/kvm_hv", O_PATH))
		return &power_kvm_pr;
	return try_opening(PERF_DEVICES "cpu", O_PATH) ? &power_no_host_pmu : NULL;
}

static const struct kvm_obstacle *foreign_obstacle(int cause)
{
	(void)cause;
	return &no_kernel;
}

static const struct kvm_host hosts[] = {
	{"x86_64", "x86_64", &platform_kvm, x86_obstacle},
	{"aarch64", "arm64", &platform_kvm_arm64, arm_obstacle},
	{"ppc64*", "ppc64", &platform_kvm_power, power_obstacle},
	{"*", "x86_64", &platform_kvm, foreign_obstacle},
};

const struct kvm_host *kvm_host(void)
{
	g_autofree char *named = read_setting("/proc/sys/kernel/arch");
	const struct kvm_host *host = hosts;
	struct utsname own = {0};

	/* Linux has had that file only since 6.1. */
	uname(&own);
	while (!text_matches(named ? named : own.machine, host->machine))
		host++;
	return host;
}

const struct kvm_obstacle *kvm_obstacle(void)
{
	int cause = try_opening("/dev/kvm", O_RDWR);
	const struct kvm_obstacle *obstacle = kvm_host()->obstacle(cause);

	return obstacle != &no_kernel && (cause == EACCES || cause == EPERM) ? &no_permission : obstacle;
}

const struct kvm_obstacle *kvm_obstacle_named(const char *name)
{
	static const struct kvm_obstacle *const all[] = {
		&no_kernel,	      &no_device,	&no_permission,	  &unusable_device,   &hybrid_host,
		&disabled_or_flagged, &no_host_pmu,	&pmu_disabled,	  &pmu_but_no_device, &pmu_but_unusable_device,
		&arm_no_device,	      &arm_no_host_pmu, &arm_mixed_cores, &power_no_device,   &power_no_host_pmu,
		&power_kvm_pr,
	};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (!strcmp(all[i]->name, name))
			return all[i];
	return NULL;
}

void kvm_add_settings(GPtrArray *settings)
{
	struct utsname host;

	if (!uname(&host))
		strings_addf(settings, "kernel=%s", host.release);
	for (size_t i = 0; i < ARRAY_SIZE(setting_files); i++) {
		g_autofree char *value = read_setting(setting_files[i]);

		if (value)
			strings_addf(settings, "%s=%s", strrchr(setting_files[i], '/') + 1, value);
	}
}
