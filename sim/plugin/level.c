/*
 * The level of the interface that the plugin declares. QEMU refuses one that is too old or too new before it tells its
 * own: level 1 takes only 1, levels 2 to 6 take 2, and level 7 (QEMU 11.1) takes only 7.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/plugin/qemu.h"

int qemu_plugin_version;

/* Level 7 added no function that would tell it from level 6, so the program is asked for its version. */
static bool is_qemu_11_0(void)
{
	char command[64], line[128] = "";

	snprintf(command, sizeof(command), "/proc/%d/exe --version", getpid());

	FILE *answer = popen(command, "r");

	if (!answer)
		return false;

	bool found = fgets(line, sizeof(line), answer) && strstr(line, "version 11.0.");

	pclose(answer);
	return found;
}

/* QEMU reads the level after loading the library, and so after this has run. */
__attribute__((constructor)) static void declare_level(void)
{
	if (qemu_plugin_set_pc && !is_qemu_11_0())
		qemu_plugin_version = 7;
	else
		qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}
