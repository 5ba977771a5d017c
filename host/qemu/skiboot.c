/*
 * Under icount, QEMU 7.2 aborts at any hrfid, and skiboot has three on its way to the kernel. In hypervisor state rfid
 * does the same job, so an old QEMU gets a temporary copy of its own skiboot that uses rfid there.
 */
#include "host/qemu/skiboot.h"

#include <endian.h>
#include <stdlib.h>

#include "host/support/cleanup.h"
#include "host/support/files.h"

#define FIRST_SOUND_QEMU 10
#define SKIBOOT_SIZE_MAX (64 << 20)

#define HRFID 0x4c000224U
#define RFID 0x4c000024U
#define MTSPR_HSRR0 0x7c1a4ba6U
#define MTSPR_HSRR1 0x7c1b4ba6U
#define HSRR_TO_SRR 0x00004800U
#define SOURCE_REGISTER 0x03e00000U
/* How many instructions before an hrfid its two registers may be loaded. */
#define REACH 24

static bool needs_rfid(const struct vm_config *config)
{
	unsigned long major = strtoul(vm_config_qemu_version(config), NULL, 10);

	return major && major < FIRST_SOUND_QEMU;
}

static u32 *read_skiboot(const struct vm_config *config, size_t *size)
{
	g_autofree char *path = vm_config_firmware(config, "skiboot.lid");

	return path ? (u32 *)read_file(path, SKIBOOT_SIZE_MAX, size) : NULL;
}

static u32 *find_before(u32 *end, u32 move)
{
	for (u32 *word = end - 1; word >= end - REACH; word--)
		if ((be32toh(*word) & ~SOURCE_REGISTER) == move)
			return word;
	return NULL;
}

static void use_rfid(u32 *words, size_t count)
{
	for (size_t i = REACH; i < count; i++) {
		if (be32toh(words[i]) != HRFID)
			continue;
		u32 *address = find_before(words + i, MTSPR_HSRR0), *state = find_before(words + i, MTSPR_HSRR1);

		if (address && state) {
			*address ^= htobe32(HSRR_TO_SRR);
			*state ^= htobe32(HSRR_TO_SRR);
			words[i] = htobe32(RFID);
		}
	}
}

void skiboot_choose(const struct vm_config *config, GPtrArray *argv)
{
	size_t size = 0;
	g_autofree u32 *words = needs_rfid(config) ? read_skiboot(config, &size) : NULL;

	if (!words)
		return;
	const char *path = temp_plain_path("skiboot.lid");

	use_rfid(words, size / sizeof(*words));
	if (write_file(path, words, size)) {
		strings_add(argv, "-bios");
		strings_add(argv, path);
	}
}
