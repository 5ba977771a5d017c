/* Gives a script raw access to a POWER processor. */
#include "harness/script/access.h"
#include "harness/script/arch.h"
#include "kernel/power/cpu.h"

const u64 script_accesses = ACCESSES_POWER;
const enum pmi_delivery script_pmi_delivery = PMI_USUAL;
const struct script_words script_words = {
	.read = "mfspr", .direct_read = "mfspr", .write = "mtspr", .last_register = SPR_COUNT - 1, .decimal = true};

const char *script_user_obstacle(void)
{
	return user_mode_obstacle();
}

enum script_outcome script_access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	if (number >= SPR_COUNT)
		return script_decline(reply, SCRIPT_BROKEN, "%llu is no SPR: the last is %u", number, SPR_COUNT - 1);
	return script_access_plainly(access == ACCESS_MTSPR, (u32)number, value, reply);
}
