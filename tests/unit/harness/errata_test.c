/* Each erratum excuses its check on the machines of its source, and on no neighbour of theirs. */
#include "harness/errata.h"

#include <string.h>

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "tests/unit/unit.h"

#define KVM "KVMKVMKVM"
#define SMALL_CORE 0x20000001
#define BIG_CORE 0x40000001

struct machine machine;
static const char *host_kernel, *mediated, *emulator, *vhe;
static u32 core_type;

const char *option_text(const char *name)
{
	if (strcmp(name, "host.enable_mediated_pmu") == 0)
		return mediated;
	if (strcmp(name, "host.emulator") == 0)
		return emulator;
	if (strcmp(name, "host.vhe") == 0)
		return vhe;
	return strcmp(name, "host.kernel") != 0 ? NULL : host_kernel;
}

unsigned cpu_index(void)
{
	return 0;
}

u32 cpu_core_type(unsigned cpu)
{
	(void)cpu;
	return core_type;
}

static void intel(unsigned model, u32 type)
{
	machine = (struct machine){.vendor = "GenuineIntel", .family = 6, .model = model};
	core_type = type;
}

static void amd(unsigned family, unsigned model)
{
	machine = (struct machine){.vendor = "AuthenticAMD", .family = family, .model = model};
}

static void under_kvm(const char *release)
{
	strcpy(machine.hypervisor, KVM);
	host_kernel = release;
}

static const char *excuse_of(const char *experiment, const char *check, struct test_case test_case, s64 off)
{
	const struct erratum *erratum = excuse_for(experiment, check, &test_case, off).erratum;

	return erratum ? erratum->name : "none";
}

static const char *excuse(const char *experiment, const char *check)
{
	return excuse_of(experiment, check, (struct test_case){0}, 1);
}

static void atoms_and_small_cores_overcount_far_transfers(void **state)
{
	static const u8 atoms[] = {0x37, 0x4c, 0x4d, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c, 0xaf, 0xb6, 0xbe};

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(atoms); i++) {
		intel(atoms[i], 0);
		assert_string_equal(excuse("count.far", "instructions-at-most"), "atom-overcount");
		assert_string_equal(excuse("count.far", "branches-at-most"), "atom-overcount");
		assert_string_equal(excuse("count.far", "branches-at-least"), "none");
	}
	intel(0x97, SMALL_CORE);
	assert_string_equal(excuse("count.far", "branches-at-most"), "atom-overcount");
	intel(0x97, BIG_CORE);
	assert_string_equal(excuse("count.far", "branches-at-most"), "none");
	intel(0xdd, 0);
	assert_string_equal(excuse("count.far", "instructions-at-most"), "atom-overcount");
	assert_string_equal(excuse("count.far", "branches-at-most"), "none");
}

static void zen4_status_bits_end_with_each_steppings_microcode(void **state)
{
	static const u32 parts[][3] = {
		{0x11, 1, 0x0a10113e}, {0x11, 2, 0x0a10123e}, {0xa0, 1, 0x0aa00116}, {0xa0, 2, 0x0aa00212}};

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
		amd(0x19, parts[i][0]);
		machine.stepping = parts[i][1];
		machine.microcode = parts[i][2] - 1;
		assert_string_equal(excuse("overflow.status", "no-stray-bits"), "zen4-status-bits");
		machine.microcode++;
		assert_string_equal(excuse("overflow.status", "no-stray-bits"), "none");
	}
}

static void zen_errata_keep_to_their_generations(void **state)
{
	static const struct {
		unsigned family, model;
		const char *overcount, *lost;
	} parts[] = {
		{0x16, 0x00, "none", "none"},	       {0x17, 0x01, "zen-overcount", "zen-lost-interrupt"},
		{0x17, 0x31, "zen-overcount", "none"}, {0x19, 0x01, "zen-overcount", "none"},
		{0x19, 0x21, "zen-overcount", "none"}, {0x19, 0x11, "none", "none"},
		{0x19, 0x61, "none", "none"},	       {0x1a, 0x02, "none", "none"},
	};

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
		amd(parts[i].family, parts[i].model);
		assert_string_equal(excuse("count.far", "instructions-at-most"), parts[i].overcount);
		assert_string_equal(excuse("overflow.together", "unserved"), parts[i].lost);
	}
}

static void a_host_that_has_the_fix_is_not_excused(void **state)
{
	static const char *const without[] = {NULL, "", "custom", "6.1.0-40-amd64", "6.12.48+deb13-amd64", "6.14.0"};
	static const char *const with[] = {"6.12.54", "6.12.122+deb12-amd64", "6.18-rc1", "7.2.13"};

	(void)state;
	amd(0x19, 0x11);
	for (unsigned i = 0; i < ARRAY_SIZE(without); i++) {
		under_kvm(without[i]);
		assert_string_equal(excuse("overflow.status", "settable"), "kvm-no-status-set");
	}
	for (unsigned i = 0; i < ARRAY_SIZE(with); i++) {
		under_kvm(with[i]);
		assert_string_equal(excuse("overflow.status", "settable"), "none");
	}
}

static void only_kvm_on_haswell_may_stall_near_an_overflow(void **state)
{
	(void)state;
	intel(0x3f, 0);
	assert_string_equal(excuse_of("virtual.coincide", "real", (struct test_case){0}, -1), "none");
	under_kvm(NULL);
	assert_string_equal(excuse_of("virtual.coincide", "real", (struct test_case){0}, -1),
			    "kvm-haswell-short-period");
	assert_string_equal(excuse("virtual.coincide", "real"), "none");
	assert_string_equal(excuse("overflow.together", "unserved"), "kvm-haswell-short-period");
	machine.model = 0x4f;
	assert_string_equal(excuse_of("virtual.coincide", "real", (struct test_case){0}, -1), "none");
}

static void the_zero_global_control_names_qemu(void **state)
{
	const struct pmu_register control = {.name = "GLOBAL_CTRL"}, other = {.name = "FIXED_CTR_CTRL"};

	(void)state;
	intel(0x8f, 0);
	under_kvm("7.2.13");
	assert_non_null(strstr(
		excuse_for("register.boot-state", "power-on", &(struct test_case){.reg = &control}, 8).erratum->effect,
		"QEMU"));
	assert_null(excuse_for("register.boot-state", "power-on", &(struct test_case){.reg = &other}, 1).erratum);
}

static void fast_rdpmc_is_a_failure_again_from_6_9(void **state)
{
	(void)state;
	intel(0x8f, 0);
	under_kvm("6.8.0-40-generic");
	assert_string_equal(excuse("register.rdpmc", "fast-rdpmc"), "kvm-fast-rdpmc");
	under_kvm("6.9.0");
	assert_string_equal(excuse("register.rdpmc", "fast-rdpmc"), "none");
}

static void an_erratum_ends_at_its_size_and_its_cases(void **state)
{
	const struct test_case any = {0}, speculating = {.workload = "speculating"};

	(void)state;
	intel(0xaf, 0);
	assert_string_equal(excuse_of("count.far", "instructions-at-most", any, 128), "atom-overcount");
	assert_string_equal(excuse_of("count.far", "instructions-at-most", any, 129), "none");
	intel(0x0f, 0);
	assert_string_equal(excuse_of("count.trapped", "branches-at-most", (struct test_case){.workload = "cpuid"}, 16),
			    "core-cpuid-branch");
	assert_string_equal(excuse_of("count.trapped", "branches-at-most", (struct test_case){.workload = "rdmsr"}, 16),
			    "none");
	amd(0x17, 0x01);
	assert_string_equal(excuse_of("count.lock-speculation", "branches", speculating, 30), "zen-lock-speculation");
	assert_string_equal(excuse_of("count.lock-speculation", "branches", speculating, -1000), "none");
	assert_string_equal(excuse_of("count.lock-speculation", "branches", any, 30), "none");
	assert_string_equal(excuse_of("overflow.together", "unserved", any, 2), "none");
	under_kvm(NULL);
	assert_string_equal(excuse_of("count.together", "all-run", (struct test_case){.counters = 0x20}, 1),
			    "kvm-host-watchdog");
	assert_string_equal(excuse_of("count.together", "all-run", (struct test_case){.counters = 0x30}, 1), "none");
}

static void kvms_deviations_keep_to_their_versions_and_cases(void **state)
{
	const struct test_case lone = {.workload = "cpuids"}, one = {.event = "branches", VALUE(1)},
			       zero = {.workload = "a write while running", .event = "instructions"};

	(void)state;
	intel(0x8f, 0);
	under_kvm("6.1.0");
	assert_string_equal(excuse_of("overflow.points", "one-interrupt", lone, -1), "none");
	assert_string_equal(excuse_of("overflow.quiet", "no-interrupt", zero, 1), "kvm-write-overflows");
	assert_string_equal(excuse_of("overflow.edges", "one-interrupt", one, -1), "kvm-branch-period-one");
	assert_string_equal(
		excuse_of("overflow.edges", "one-interrupt", (struct test_case){.event = "branches", VALUE(2)}, -1),
		"none");
	under_kvm("6.12.67");
	assert_string_equal(excuse_of("overflow.edges", "one-interrupt", one, -1), "kvm-branch-period-one");
	under_kvm("6.12.68");
	assert_string_equal(excuse_of("overflow.edges", "one-interrupt", one, -1), "none");
	under_kvm("6.1.162");
	assert_string_equal(excuse_of("overflow.edges", "one-interrupt", one, -1), "none");
	under_kvm("6.19.0");
	assert_string_equal(excuse_of("overflow.points", "one-interrupt", lone, -1), "kvm-lost-overflow");
	assert_string_equal(excuse_of("overflow.points", "one-interrupt", lone, 1), "none");
	assert_string_equal(excuse_of("overflow.quiet", "no-interrupt", zero, 1), "none");
	assert_string_equal(excuse_of("overflow.edges", "one-interrupt", one, -1), "none");
	mediated = "Y";
	assert_string_equal(excuse_of("overflow.points", "one-interrupt", lone, -1), "none");
	assert_string_equal(excuse("overflow.reload", "on-time"), "none");
	assert_string_equal(excuse("count.combined", "trapped-under-mask"), "kvm-trapped-ignore-mask");
	mediated = NULL;
}

static void nothing_excuses_the_bugs_of_kvm_5_10(void **state)
{
	(void)state;
	amd(0x17, 0x31);
	under_kvm("5.10.0-32-amd64");
	assert_string_equal(excuse("count.trapped", "instructions-at-least"), "none");
	assert_string_equal(excuse("overflow.reload", "one-interrupt"), "none");
	assert_string_equal(excuse("overflow.mask", "masks-itself"), "none");
}

static void power8_loses_an_alert_only_to_a_write_of_a_control(void **state)
{
	const struct test_case written = {.workload = "one-short+negative"}, plain = {.workload = "plain"};

	(void)state;
	machine = (struct machine){.vendor = "IBM", .model = 0x4d};
	assert_string_equal(excuse_of("explore.long", "overflow-missing", written, 1), "power8-edge-alert");
	assert_string_equal(excuse_of("explore.long", "overflow-missing", plain, 1), "none");
}

static void qemus_arm_faults_hide_none_of_kvms(void **state)
{
	const struct test_case by_pmcr = {.workload = "pmcr"}, read = {.workload = "CR or EN"},
			       write = {.workload = "EN"};

	(void)state;
	machine = (struct machine){.arch = "arm64", .hypervisor = "QEMU"};
	assert_string_equal(excuse("overflow.prompt", "event-counter"), "qemu-late-overflow");
	assert_string_equal(excuse("overflow.prompt", "cycle-counter"), "none");
	assert_string_equal(excuse_of("overflow.level", "raised", by_pmcr, 1), "qemu-pmcr-level");
	assert_string_equal(excuse_of("register.el0", "denied", read, 1), "none");
	strcpy(machine.hypervisor, "barepmu-sim");
	assert_string_equal(excuse("overflow.prompt", "event-counter"), "none");
	strcpy(machine.hypervisor, "KVM");
	assert_string_equal(excuse("overflow.prompt", "event-counter"), "none");
	assert_string_equal(excuse_of("register.el0", "denied", read, 1), "none");
	emulator = "qemu";
	assert_string_equal(excuse("overflow.prompt", "event-counter"), "qemu-late-overflow");
	assert_string_equal(excuse_of("register.el0", "denied", read, 1), "qemu-el0-escape");
	assert_string_equal(excuse_of("register.el0", "denied", write, 1), "none");
	assert_string_equal(excuse_of("overflow.level", "raised", by_pmcr, 1), "none");
	assert_string_equal(excuse_of("overflow.lengths", "half-range", by_pmcr, -1), "none");
	emulator = NULL;
}

static void an_arm_cores_erratum_goes_by_the_core_under_test(void **state)
{
	(void)state;
	machine = (struct machine){.arch = "arm64", .vendor = "ARM", .family = 0x41, .model = 0xd03};
	core_type = 0;
	assert_string_equal(excuse("count.split", "exception-filter"), "a53-miscounts");
	core_type = 0x410fd080;
	assert_string_equal(excuse("count.split", "exception-filter"), "none");
	machine.model = 0xd08;
	core_type = 0x410fd030;
	assert_string_equal(excuse("count.split", "exception-filter"), "a53-miscounts");
}

static void kvm_on_arm_may_lose_only_what_a_write_of_the_enables_saves(void **state)
{
	const struct test_case mended = {.workload = "a write while running"}, other = {0};

	(void)state;
	machine = (struct machine){.arch = "arm64", .hypervisor = "KVM"};
	assert_string_equal(excuse_of("virtual.poll", "total", mended, -1000), "kvm-arm-write-stops-el0");
	assert_string_equal(excuse_of("virtual.poll", "total", other, -1000), "none");
	assert_string_equal(excuse_of("virtual.extend", "notified", mended, 1), "kvm-arm-write-stops-el0");
	assert_string_equal(excuse_of("virtual.extend", "notified", other, 1), "none");
}

static void an_overflow_may_stop_the_counting_of_user_code_only_before_6_6(void **state)
{
	const struct test_case past = {.workload = "user-overflow"}, plain = {.workload = "plain"};

	(void)state;
	machine = (struct machine){.arch = "arm64", .hypervisor = "KVM"};
	host_kernel = "6.1.0-50-cloud-arm64";
	assert_string_equal(excuse_of("explore.sequences", "count", past, 1), "kvm-arm-overflow-stops-el0");
	assert_string_equal(excuse_of("explore.sequences", "count", plain, 1), "none");
	assert_string_equal(excuse_of("explore.sequences", "overflow-missing", past, 1), "none");
	vhe = "0";
	assert_string_equal(excuse_of("explore.sequences", "count", past, 1), "none");
	vhe = NULL;
	host_kernel = "6.6.0";
	assert_string_equal(excuse_of("explore.sequences", "count", past, 1), "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(atoms_and_small_cores_overcount_far_transfers),
		cmocka_unit_test(zen4_status_bits_end_with_each_steppings_microcode),
		cmocka_unit_test(zen_errata_keep_to_their_generations),
		cmocka_unit_test(a_host_that_has_the_fix_is_not_excused),
		cmocka_unit_test(only_kvm_on_haswell_may_stall_near_an_overflow),
		cmocka_unit_test(the_zero_global_control_names_qemu),
		cmocka_unit_test(fast_rdpmc_is_a_failure_again_from_6_9),
		cmocka_unit_test(an_erratum_ends_at_its_size_and_its_cases),
		cmocka_unit_test(kvms_deviations_keep_to_their_versions_and_cases),
		cmocka_unit_test(nothing_excuses_the_bugs_of_kvm_5_10),
		cmocka_unit_test(power8_loses_an_alert_only_to_a_write_of_a_control),
		cmocka_unit_test(qemus_arm_faults_hide_none_of_kvms),
		cmocka_unit_test(an_arm_cores_erratum_goes_by_the_core_under_test),
		cmocka_unit_test(kvm_on_arm_may_lose_only_what_a_write_of_the_enables_saves),
		cmocka_unit_test(an_overflow_may_stop_the_counting_of_user_code_only_before_6_6),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
