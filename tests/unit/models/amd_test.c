#include "tests/unit/models/guest.h"

static void route_ibs_to_nmi(void)
{
	wrmsr(0xc001001f, BIT(46));
	assert_int_equal(sim_pci_write(cpu, 0x8100c3cc, 0x101), SIM_DONE);
	sim_apic_write(cpu, 0x510, 0x400);
}

static void versions_pick_the_interface(void **state)
{
	(void)state;
	boot("model=amd version=1");
	assert_int_equal(cpuid(0x80000001, 0).ecx & BIT(23), 0);
	assert_true(rdmsr_faults(0xc0010200));
	assert_true(rdpmc_faults(4));
	boot("model=amd version=2");
	assert_int_equal(cpuid(0x80000001, 0).ecx & BIT(23), BIT(23));
	assert_true(rdmsr_faults(0xc0000301));
	boot("model=amd counters=5");
	assert_int_equal(cpuid(0x80000022, 0).ebx, 16 << 4 | 5);
	assert_int_equal(rdmsr(0xc0000301), 0x1f);
	assert_true(rdmsr_faults(0xc1));
}

static void reserved_bits_are_dropped(void **state)
{
	(void)state;
	boot("model=amd");
	wrmsr(0xc0010005, ~0ULL);
	assert_int_equal(rdmsr(0xc0010203), low_bits(48));
	wrmsr(0xc0010202, ~BIT(22));
	assert_int_equal(rdmsr(0xc0010001), 0x30fff9fffffULL);
	wrmsr(0xc0000300, 1);
	assert_int_equal(rdmsr(0xc0000300), 0);
}

static void an_overflow_leaves_lvtpc_open(void **state)
{
	(void)state;
	boot("model=amd");
	wrmsr(0xc001020b, minus(10, 48));
	wrmsr(0xc001020a, WITH_INTERRUPT | 0xc2);
	assert_int_equal(run_until(SIM_SIGNAL_PMI, 100), 20);
	assert_false(sim_pmi_accepted(cpu));
	assert_int_equal(rdmsr(0xc0000300), BIT(5));
}

static void lock_speculation_shows_in_its_event(void **state)
{
	(void)state;
	const struct sim_work locked_add = {.instructions = 1, .locked = 1};

	boot("model=amd");
	wrmsr(0xc0010200, ALL_RINGS_ON | 0x0825);
	sim_run(cpu, &locked_add, 0);
	assert_int_equal(rdpmc(0), 0);
	wrmsr(0xc0011020, 0);
	sim_run(cpu, &locked_add, 0);
	assert_int_equal(rdpmc(0), 1);
}

static void kvm_counts_its_entries(void **state)
{
	(void)state;
	boot("model=kvm-amd");
	wrmsr(0xc0010200, BIT(41) | ALL_RINGS_ON | 0xc2);
	assert_int_equal(rdmsr(0xc0010200), ALL_RINGS_ON | 0xc2);
	cpuid(0, 0);
	assert_int_equal(rdpmc(0), 3);
}

static void ibs_interrupts_only_once_routed(void **state)
{
	(void)state;
	boot("model=barcelona");
	wrmsr(0xc0011030, BIT(48) | 100);
	assert_int_equal(run_until(SIM_SIGNAL_NMI, 5000), SIM_NEVER);
	assert_true(rdmsr(0xc0011030) & BIT(49));
	route_ibs_to_nmi();
	assert_int_equal(rdmsr(0xc001103a), 0x101);
	wrmsr(0xc0011030, BIT(48) | 100);
	assert_int_equal(run_until(SIM_SIGNAL_NMI, 5000), 1599);
	assert_int_equal(rdmsr(0xc0011031), 0x1234);
	assert_int_equal(run_until(SIM_SIGNAL_NMI, 5000), SIM_NEVER);
}

static void ibs_op_periods_vary_a_little(void **state)
{
	(void)state;
	boot("model=barcelona wrmsr=1");
	route_ibs_to_nmi();
	for (unsigned sample = 0; sample < 20; sample++) {
		wrmsr(0xc0011033, BIT(17) | 100);

		u64 period = run_until(SIM_SIGNAL_NMI, 5000);

		assert_in_range(period, 1599 - 127, 1599);
		assert_true(rdmsr(0xc0011033) & BIT(18));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(versions_pick_the_interface),	 cmocka_unit_test(reserved_bits_are_dropped),
		cmocka_unit_test(an_overflow_leaves_lvtpc_open), cmocka_unit_test(lock_speculation_shows_in_its_event),
		cmocka_unit_test(kvm_counts_its_entries),	 cmocka_unit_test(ibs_interrupts_only_once_routed),
		cmocka_unit_test(ibs_op_periods_vary_a_little),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
