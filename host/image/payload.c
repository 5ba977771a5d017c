#include <string.h>

#include "host/command.h"
#include "host/image/image.h"
#include "host/support/process.h"
#include "host/target/kernel_options.h"

#define TOOL_SECONDS 300

void payload_add_options(struct outputs *outputs, const struct payload *payload)
{
	g_autofree char *options = kernel_options_join(payload->options), *line = g_strconcat(options, "\n", NULL);

	outputs_add(outputs, OUTPUT_OPTIONS, "barepmu.cfg", line, strlen(line));
}

void payload_add_scripts(struct outputs *outputs, const char *name, const struct payload *payload)
{
	outputs_add(outputs, OUTPUT_SCRIPTS, name, payload->scripts, payload->scripts_size);
}

bool run_tool(const char *package, const char *const arguments[])
{
	g_autofree char *printed = NULL;

	if (!program_exists(arguments[0])) {
		complain("this kind of image needs %s: apt-get install --no-install-recommends %s", arguments[0],
			 package);
		return false;
	}
	int status = process_run((char *const *)arguments, TOOL_SECONDS, &printed);

	if (status > 0)
		complain("%s failed:\n%s", arguments[0], printed);
	return status == 0;
}
