/* Prints the table of errata in the form of tools/make-manual, for `barepmu explain`. */
#include <stdio.h>

#include "harness/errata.h"

static void put_release(const char *lead, u32 release)
{
	if (release)
		printf("%s Linux %u.%u", lead, release >> 24, release >> 16 & 0xff);
	if (release & 0xffff)
		printf(".%u", release & 0xffff);
}

static void put_text(const char *lead, const char *text)
{
	if (text)
		printf("%s%s", lead, text);
}

static void put_machines(const struct erratum *erratum)
{
	printf("%s", erratum->vendor ? erratum->vendor : "any vendor");
	if (erratum->family)
		printf(erratum->last_family ? ", families %#x to %#x" : ", family %#x", erratum->family,
		       erratum->last_family);
	for (unsigned i = 0; i < ARRAY_SIZE(erratum->models) && erratum->models[i]; i++)
		printf("%s %#x", i ? "" : ", models", erratum->models[i]);
	if (erratum->last_model)
		printf(", models %#x to %#x", erratum->first_model, erratum->last_model);
	if (erratum->stepping)
		printf(", stepping %u", erratum->stepping);
	if (erratum->microcode_before)
		printf(", microcode before %#x", erratum->microcode_before);
	put_text(", ", erratum->small_core ? "small cores only" : NULL);
	put_text(", under ", erratum->hypervisor);
	put_text(", ", erratum->on_qemu ? "on QEMU's own Arm PMU, with or without KVM above it" : NULL);
	put_release(", from", erratum->linux_from);
	put_release(", mended in", erratum->linux_before);
	for (size_t i = 0; i < ARRAY_SIZE(erratum->backports); i++)
		put_release(" and", erratum->backports[i]);
	put_text(", ", erratum->emulated_only ? "not with a mediated PMU" : NULL);
	put_text(", not with 0 for ", erratum->host_setting);
}

int main(void)
{
	for_each_registered(errata, erratum) {
		for_each_upset(erratum, upset) {
			printf("erratum\t%s\teffect\t%s\n", erratum->name, erratum->effect);
			printf("erratum\t%s\tsource\t%s\n", erratum->name, erratum->source);
			printf("erratum\t%s\ton\t", erratum->name);
			put_machines(erratum);
			printf("\nerratum\t%s\tupsets\t%s", erratum->name,
			       upset->experiments ? upset->experiments : "any experiment");
			put_text(", check ", upset->checks);
			put_text(", register ", upset->registers);
			put_text(", event ", upset->events);
			put_text(", workload ", upset->workloads);
			putchar('\n');
		}
	}
	return 0;
}
