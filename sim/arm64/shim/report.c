/* The shim's lines to barepmu, which go through the plugin. They are those of the x86 simulator. */
#include "lib/format.h"
#include "sim/arm64/shim/shim.h"

struct statistics statistics;

static _Noreturn PRINTF_LIKE(2, 0) void stop(const char *prefix, const char *pattern, va_list arguments)
{
	size_t length = format(plugin_page->line, sizeof(plugin_page->line), "%s", prefix);

	format_list(plugin_page->line + length, sizeof(plugin_page->line) - length, pattern, arguments);
	plugin_update();
	for (;;)
		qemu_psci(PSCI_SYSTEM_OFF, 0, 0);
}

void refuse(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	stop("refused: ", pattern, arguments);
}

void fail(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	stop("error: ", pattern, arguments);
}

void report_statistics(void)
{
	format(plugin_page->line, sizeof(plugin_page->line), "stats: exits=%llu instructions=%llu", statistics.exits,
	       statistics.instructions);
	plugin_update();
}
