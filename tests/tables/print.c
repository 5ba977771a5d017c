/* Prints what the tables of groups and errata say, a line for each statement, for the tests to hold against images. */
#include <stdio.h>

#include "harness/errata.h"
#include "lib/suite.h"

static void print_figures(const struct suite_figures *list)
{
	for (; list && list->experiments; list++)
		printf("figure %s %s\n", list->experiments, list->but ? list->but : "*");
}

int main(void)
{
	unsigned headlines = 0;

	for (const struct suite_group *group = suite_groups; group->name; group++) {
		printf("group %s %s\n", group->name, group->flags ? group->flags : "");
		print_figures(group->loose);
		print_figures(group->skids);
		print_figures(group->by_difference);
		for (const struct suite_headline *one = group->headlines; one && one->title; one++, headlines++)
			printf("figure %s %s\n", one->experiment, one->metric ? one->metric : "*");
	}
	for_each_registered(errata, erratum)
		for_each_upset(erratum, upset)
			printf("erratum %s %s\n", upset->experiments ? upset->experiments : "*",
			       upset->checks ? upset->checks : "*");
	return headlines > HEADLINES_MAX;
}
