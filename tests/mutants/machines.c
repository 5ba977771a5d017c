#include "tests/mutants/machines.h"

const struct machine machines[MACHINES] = {
	{"intel", "", .cpus = 1},
	{"amd", "", .cpus = 1, .is_amd = true},
	{"intel", "version=4", .cpus = 1, .promises_more = true},
	{"intel", "version=6,fixed=7", .cpus = 1, .promises_more = true},
	{"intel", "version=3", .cpus = 1},
	{"intel", "version=2", .cpus = 1},
	{"intel", "version=1", .cpus = 1},
	{"amd", "version=2", .cpus = 1, .is_amd = true},
	{"amd", "version=1", .cpus = 1, .is_amd = true, .promises_more = true},
	{"hybrid", "", .cpus = 2, .promises_more = true},
	{"k7", "", .cpus = 1, .is_amd = true},
	{"intel", "skid=9", .cpus = 1},
};
