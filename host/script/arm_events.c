/* The names and numbers are those of Linux 6.12's linux/perf/arm_pmuv3.h, in lower case as perf lists them. */
#include "host/script/arm_events.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const struct {
	const char *name;
	unsigned code;
} events[] = {
	{"sw_incr", 0x0},
	{"l1i_cache_refill", 0x1},
	{"l1i_tlb_refill", 0x2},
	{"l1d_cache_refill", 0x3},
	{"l1d_cache", 0x4},
	{"l1d_tlb_refill", 0x5},
	{"ld_retired", 0x6},
	{"st_retired", 0x7},
	{"inst_retired", 0x8},
	{"exc_taken", 0x9},
	{"exc_return", 0xa},
	{"cid_write_retired", 0xb},
	{"pc_write_retired", 0xc},
	{"br_immed_retired", 0xd},
	{"br_return_retired", 0xe},
	{"unaligned_ldst_retired", 0xf},
	{"br_mis_pred", 0x10},
	{"cpu_cycles", 0x11},
	{"br_pred", 0x12},
	{"mem_access", 0x13},
	{"l1i_cache", 0x14},
	{"l1d_cache_wb", 0x15},
	{"l2d_cache", 0x16},
	{"l2d_cache_refill", 0x17},
	{"l2d_cache_wb", 0x18},
	{"bus_access", 0x19},
	{"memory_error", 0x1a},
	{"inst_spec", 0x1b},
	{"ttbr_write_retired", 0x1c},
	{"bus_cycles", 0x1d},
	{"chain", 0x1e},
	{"l1d_cache_allocate", 0x1f},
	{"l2d_cache_allocate", 0x20},
	{"br_retired", 0x21},
	{"br_mis_pred_retired", 0x22},
	{"stall_frontend", 0x23},
	{"stall_backend", 0x24},
	{"l1d_tlb", 0x25},
	{"l1i_tlb", 0x26},
	{"l2i_cache", 0x27},
	{"l2i_cache_refill", 0x28},
	{"l3d_cache_allocate", 0x29},
	{"l3d_cache_refill", 0x2a},
	{"l3d_cache", 0x2b},
	{"l3d_cache_wb", 0x2c},
	{"l2d_tlb_refill", 0x2d},
	{"l2i_tlb_refill", 0x2e},
	{"l2d_tlb", 0x2f},
	{"l2i_tlb", 0x30},
	{"remote_access", 0x31},
	{"ll_cache", 0x32},
	{"ll_cache_miss", 0x33},
	{"dtlb_walk", 0x34},
	{"itlb_walk", 0x35},
	{"ll_cache_rd", 0x36},
	{"ll_cache_miss_rd", 0x37},
	{"remote_access_rd", 0x38},
	{"l1d_cache_lmiss_rd", 0x39},
	{"op_retired", 0x3a},
	{"op_spec", 0x3b},
	{"stall", 0x3c},
	{"stall_slot_backend", 0x3d},
	{"stall_slot_frontend", 0x3e},
	{"stall_slot", 0x3f},
	{"sample_pop", 0x4000},
	{"sample_feed", 0x4001},
	{"sample_filtrate", 0x4002},
	{"sample_collision", 0x4003},
	{"cnt_cycles", 0x4004},
	{"stall_backend_mem", 0x4005},
	{"l1i_cache_lmiss", 0x4006},
	{"l2d_cache_lmiss_rd", 0x4009},
	{"l2i_cache_lmiss", 0x400a},
	{"l3d_cache_lmiss_rd", 0x400b},
	{"trb_wrap", 0x400c},
	{"trb_trig", 0x400e},
	{"trcextout0", 0x4010},
	{"trcextout1", 0x4011},
	{"trcextout2", 0x4012},
	{"trcextout3", 0x4013},
	{"cti_trigout4", 0x4018},
	{"cti_trigout5", 0x4019},
	{"cti_trigout6", 0x401a},
	{"cti_trigout7", 0x401b},
	{"ldst_align_lat", 0x4020},
	{"ld_align_lat", 0x4021},
	{"st_align_lat", 0x4022},
	{"mem_access_checked", 0x4024},
	{"mem_access_checked_rd", 0x4025},
	{"mem_access_checked_wr", 0x4026},
};

const char *arm_event_encode(const char *name, struct encoding *encoding, bool *known)
{
	size_t length = strcspn(name, ":");
	const char *rings = name + length;

	*encoding = (struct encoding){0};
	*known = false;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (strlen(events[i].name) != length || strncasecmp(name, events[i].name, length) != 0)
			continue;
		bool user = strchr(rings, 'u'), kernel = strchr(rings, 'k');

		*known = true;
		if (rings[strspn(rings, ":uk")])
			return "it takes only :u and :k";
		snprintf(encoding->raw, sizeof(encoding->raw), "r%x%s", events[i].code,
			 user == kernel ? ""
			 : user		? ":u"
					: ":k");
		return NULL;
	}
	return "event not found";
}

void arm_event_each_name(void (*visit)(const char *name, const char *summary, void *), void *context)
{
	char summary[64];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		snprintf(summary, sizeof(summary), "Arm's common event 0x%04x", events[i].code);
		visit(events[i].name, summary, context);
	}
}
