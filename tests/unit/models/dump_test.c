/* What the models of real processors do that their CPUID does not say. */
#include "tests/unit/models/guest.h"

#define INTEL " cpuid=0,0,0,0xa,0x756e6547,0x6c65746e,0x49656e69"
#define CENTAUR " cpuid=0,0,0,0xd,0x746e6543,0x736c7561,0x48727561"
#define ATOM_COUNTERS " cpuid=0,0xa,0,0x7280203,0,0,0x2501"

static void zx_c_clears_status_only_under_the_global_control(void **state)
{
	(void)state;
	boot("model=zhaoxin" CENTAUR " cpuid=0,1,0,0x6fe,0,0,0x200 cpuid=0,0xa,0,0x6280202,0,0,0x503");
	wrmsr(0xc1, minus(10, 40));
	wrmsr(0x186, ALL_RINGS_ON | 0x82);
	run(100);
	wrmsr(0x38f, 0);
	wrmsr(0x390, 1);
	assert_int_equal(rdmsr(0x38e), 1);
	wrmsr(0x38f, 1);
	wrmsr(0x390, 1);
	assert_int_equal(rdmsr(0x38e), 0);
}

static void zhaoxin_has_whole_writes_and_its_own_branches(void **state)
{
	(void)state;
	boot("model=zhaoxin");
	wrmsr(0xc1, 0x180000000);
	wrmsr(0x186, ALL_RINGS_ON | 0xc4);
	wrmsr(0x187, ALL_RINGS_ON | 0x28);
	run(100);
	assert_int_equal(rdpmc(0), 0x180000000);
	assert_int_equal(rdpmc(1), 50);
}

static void core_duo_has_one_enable_bit(void **state)
{
	(void)state;
	boot("model=intel" INTEL " cpuid=0,1,0,0x6e8,0,0,0x200 cpuid=0,0xa,0,0x7280201,0,0,0");
	wrmsr(0x187, ALL_RINGS_ON | 0xc4);
	run(100);
	assert_int_equal(rdpmc(1), 0);
	wrmsr(0x186, BIT(22));
	run(100);
	assert_int_equal(rdpmc(1), 50);
}

static void early_atom_hides_two_counters_but_a_hypervisor_does_not(void **state)
{
	(void)state;
	boot("model=intel" INTEL " cpuid=0,1,0,0x106c2,0,0,0x200" ATOM_COUNTERS);
	assert_int_equal(cpuid(0xa, 0).edx, 0x2501);
	assert_false(rdmsr_faults(0x30b));
	boot("model=intel" INTEL " cpuid=0,1,0,0x106c2,0,0x80000000,0x200" ATOM_COUNTERS);
	assert_true(rdmsr_faults(0x30a));
}

static void features_that_qemu_lacks_are_hidden(void **state)
{
	(void)state;
	boot("model=intel" INTEL
	     " cpuid=0,1,0,0x106c2,0,0x7fffffff,0xffffffff cpuid=0,7,0,2,0xffffffff,0,0" ATOM_COUNTERS);
	assert_int_equal(cpuid(1, 0).ecx, BIT(15) | BIT(2)); /* PDCM and DTES64 */
	assert_int_equal(cpuid(1, 0).edx, BIT(21));	     /* DS */
	assert_int_equal(cpuid(7, 0).ebx, BIT(4));	     /* HLE */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(zx_c_clears_status_only_under_the_global_control),
		cmocka_unit_test(zhaoxin_has_whole_writes_and_its_own_branches),
		cmocka_unit_test(core_duo_has_one_enable_bit),
		cmocka_unit_test(early_atom_hides_two_counters_but_a_hypervisor_does_not),
		cmocka_unit_test(features_that_qemu_lacks_are_hidden),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
