#include "harness/cpus.h"

#include "kernel/boot_info.h"
#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "lib/format.h"
#include "lib/text.h"
#include "pmu/pmu.h"

OPTION("cpu", "types|all|N,...", "Run on one CPU of each core type (the default), on all, or on these");
OPTION("maxcpus", "1..1024", "Start at most this many CPUs, the boot CPU included");

/* A list of CPUs as text, with runs joined: "0-3,8". */
struct cpu_list {
	char text[200];
	size_t run_start;
	unsigned first, last;
};

static const struct pmu *pmus[CPUS_MAX];

static void list_add(struct cpu_list *list, unsigned cpu)
{
	if (list->text[0] && cpu == list->last + 1) {
		format(list->text + list->run_start, sizeof(list->text) - list->run_start, "%u-%u", list->first, cpu);
	} else {
		format_append(list->text, sizeof(list->text), "%s", list->text[0] ? "," : "");
		list->run_start = text_length(list->text);
		list->first = cpu;
		format_append(list->text, sizeof(list->text), "%u", cpu);
	}
	list->last = cpu;
}

static void enumerate_pmu(void *unused)
{
	(void)unused;
	pmus[cpu_index()] = pmu_here();
}

const struct pmu *pmu_of(unsigned cpu)
{
	return pmus[cpu];
}

unsigned first_of_core_type(unsigned cpu)
{
	unsigned first = 0;

	while (cpu_core_type(first) != cpu_core_type(cpu))
		first++;
	return first;
}

static void describe_core_types(void)
{
	char text[600] = "";

	for_each_cpu(first) {
		struct cpu_list list = {0};

		if (first_of_core_type(first) != first || !pmus[first])
			continue;
		for_each_cpu(cpu)
			if (cpu_core_type(cpu) == cpu_core_type(first))
				list_add(&list, cpu);
		format_append(text, sizeof(text), "%s%s: type %#x, %u counters", *text ? "; " : "", list.text,
			      cpu_core_type(first), pmus[first]->counter_count);
	}
	machine_describe("core-types", "%s", text);
}

static void describe_held_counters(void)
{
	char names[200] = "";
	struct cpu_list holders = {0};
	counter_set named = 0;

	for_each_cpu(cpu) {
		bool holds = false;

		for (unsigned i = 0; pmus[cpu] && i < pmus[cpu]->counter_count; i++) {
			const struct pmu_counter *counter = &pmus[cpu]->counters[i];

			if (counter->held && !(named & counter_bit(counter))) {
				format_append(names, sizeof(names), "%s%s", named ? "," : "", counter->name);
				named |= counter_bit(counter);
			}
			holds |= counter->held;
		}
		if (holds)
			list_add(&holders, cpu);
	}
	if (named)
		machine_describe("firmware-holds", "%s on CPU %s", names, holders.text);
	/* After kexec register.boot-state does not warn of them. */
	if (named && boot_info.by_kexec && !option_number("takeover", 0, 0, 1))
		machine_note("not tested without takeover=1, since firmware may be using them: %s", names);
}

static bool read_cpu_numbers(const char *option, bool wanted[CPUS_MAX])
{
	for (const char *at = option;; at++) {
		size_t length = text_until(at, ',');
		u64 cpu;

		if (!text_to_number(at, length, &cpu) || cpu >= cpu_count())
			return false;
		wanted[cpu] = true;
		at += length;
		if (!*at)
			return true;
	}
}

static void read_choice(bool wanted[CPUS_MAX])
{
	const char *option = option_text("cpu");

	if (!option || text_equal(option, "types")) {
		for_each_cpu(cpu)
			wanted[first_of_core_type(cpu)] = true;
	} else if (text_equal(option, "all")) {
		for_each_cpu(cpu)
			wanted[cpu] = true;
	} else if (!read_cpu_numbers(option, wanted)) {
		machine_refuse("cpu=%s: expected types, all, or numbers from 0 to %u, the last CPU that started",
			       option, cpu_count() - 1);
		wanted[0] = true;
	}
}

unsigned choose_cpus(unsigned chosen[CPUS_MAX])
{
	static bool wanted[CPUS_MAX];
	unsigned count = 0;

	cpus_start((unsigned)option_number("maxcpus", CPUS_MAX, 1, CPUS_MAX));
	for_each_cpu(cpu)
		if (!cpu_call(cpu, enumerate_pmu, NULL))
			machine_note("CPU %u started, but does not answer", cpu);
	machine_describe("cpus", "%u", cpu_count());
	if (cpu_core_type(0))
		describe_core_types();
	describe_held_counters();
	read_choice(wanted);
	for_each_cpu(cpu)
		if (wanted[cpu])
			chosen[count++] = cpu;
	return count;
}
