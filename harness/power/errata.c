/* What POWER processors are known to get wrong. */
#include "harness/errata.h"

#include "lib/vendors.h"

ERRATUM("power8e-pmao-write", .vendor = VENDOR_IBM, .models = {0x4b},
	.effect = "POWER8E raises no interrupt for a PMAO that software sets",
	.source = "Linux 6.1, arch/powerpc/perf/core-book3s.c",
	UPSETS(UPSET("overflow.alert", "written-pmao", .size = -1)));

ERRATUM("power8-edge-alert", .vendor = VENDOR_IBM, .models = {0x4b, 0x4c, 0x4d},
	.effect = "a counter that is already negative may raise no alert, so a write of MMCR0 can lose one for good",
	.source = "Linux commit f56029410a13", UPSETS(EXPLORED("overflow-missing", "negative")));
