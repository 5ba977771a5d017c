#include "host/image/lava.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "host/command.h"
#include "host/image/owner.h"
#include "host/support/files.h"
#include "host/target/kernel_options.h"
#include "lib/text.h"

/* LAVA's template for a PC, which boots by iPXE and not by GRUB. */
#define PLAIN_PC "x86"

/*
 * A monitor has one pattern, in which each of LAVA's four names may stand once. So a look-ahead fetches the result
 * first: a status, or the word "metric", which the fixupdict makes a pass. Then come the case's name (experiment, CPU
 * and name, or "verdict" for the run), a metric's unit and median, and the rest of the record, so that half a line
 * never matches.
 */
#define VALUE "(?:\"[^\"|]*\"|[^ \"|]+)"
#define PLACE VALUE " \\d+"
#define END_RECORD "barepmu end boot=\\w+ "
#define RESULT_PATTERN                                                                                                 \
	"\\|\\d+\\| (?=(?:check " PLACE " " VALUE " |result " PLACE " |" END_RECORD "verdict=|(?=metric ))"            \
	"(?P<result>\\w+) )"                                                                                           \
	"(?:check |result |metric |" END_RECORD ")"                                                                    \
	"(?P<test_case_id>verdict(?==)|(?<=result )" PLACE "|" PLACE " " VALUE ")"                                     \
	"(?: unit=)?(?P<units>(?<= unit=)" VALUE "|)"                                                                  \
	"(?: samples=\\d+ min=-?\\d+ median=(?P<measurement>-?\\d+))?"                                                 \
	"(?:=\\w+| [^|]*\\|[0-9a-f]{8}\\|)"

/* A JSON string is a YAML string. */
static void add_quoted(GPtrArray *lines, const char *lead, const char *text)
{
	json_t *string = json_string_nocheck(text);
	g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);

	strings_addf(lines, "%s %s", lead, quoted ? quoted : "null");
	json_decref(string);
}

static bool lies_at_home(const char *path)
{
	g_autofree char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
	const char *rest = home ? text_after(path, home) : NULL;

	return rest && *rest == '/';
}

static bool add_url(GPtrArray *lines, const struct lava_job *job, const char *path)
{
	g_autofree char *folder = g_strdup_printf("%.*s.", (int)(basename(path) - path), path),
			*real = realpath(folder, NULL);

	if (!real) {
		complain("cannot write %s: %s", path, strerror(errno));
		return false;
	}
	g_autofree char *absolute = g_strdup_printf("%s/%s", strcmp(real, "/") ? real : "", basename(path));
	const char *slash = job->url && job->url[strlen(job->url) - 1] != '/' ? "/" : "";
	g_autofree char *url = job->url ? g_strdup_printf("%s%s%s", job->url, slash, basename(path))
					: g_strdup_printf("file://%s", absolute);

	bool private = !job->url && lies_at_home(absolute);

	if (job->url)
		complain("publish %s as %s", absolute, url);
	else if (private)
		complain(
			"the job would show a path in your home folder, %s. Publish the files elsewhere, and name that "
			"folder with --url, as https://... or file:///...",
			absolute);
	add_quoted(lines, "      url:", url);
	return !private;
}

static bool add_deployment(GPtrArray *lines, const struct lava_job *job, const char *image, const char *scripts_path)
{
	const char *kernel = shipped_path(image);

	strings_add(lines, "- deploy:\n    to: tftp\n    timeout: {minutes: 5}\n    kernel:");
	bool added = kernel && add_url(lines, job, kernel);

	if (!added || !scripts_path)
		return added;
	strings_add(lines, "    ramdisk:\n      install_modules: false\n      install_overlay: false");
	return add_url(lines, job, scripts_path);
}

static void add_boot(GPtrArray *lines, const char *device_type, const char *options, bool has_scripts)
{
	static const struct loader {
		const char *method, *network, *kernel, *module;
	} ipxe = {"ipxe", "dhcp", "kernel tftp://{SERVER_IP}/{KERNEL}", "module tftp://{SERVER_IP}/{RAMDISK}"},
	  grub = {"grub", "net_bootp", "multiboot2 (tftp,{SERVER_IP})/{KERNEL}",
		  "module2 (tftp,{SERVER_IP})/{RAMDISK} " SCRIPTS_FILE};
	const struct loader *loader = strcmp(device_type, PLAIN_PC) ? &grub : &ipxe;
	g_autofree char *load = g_strdup_printf("%s %s", loader->kernel, options);

	strings_addf(lines, "- boot:\n    method: %s\n    timeout: {minutes: 10}\n    commands:\n    - %s",
		     loader->method, loader->network);
	add_quoted(lines, "    -", load);
	if (has_scripts)
		add_quoted(lines, "    -", loader->module);
	strings_add(lines, "    - boot");
}

static void add_monitor(GPtrArray *lines)
{
	strings_add(lines, "- test:\n"
			   "    timeout: {minutes: 15}\n"
			   "    monitors:\n"
			   "    - name: barepmu\n"
			   "      start: 'barepmu start format='\n"
			   "      end: ' records=\\d+ digest=[0-9a-f]{8} \\|[0-9a-f]{8}\\|'\n"
			   "      pattern: '" RESULT_PATTERN "'\n"
			   "      fixupdict: {warn: pass, error: fail, metric: pass}\n");
}

/* Whoever may see a job may read all of it, and LAVA repeats the addresses in its log. */
static bool holds_secret(const char *url)
{
	const char *host = strstr(url, "://");

	host = host ? host + strlen("://") : url;
	/* A password that was pasted in may hold a slash. */
	bool has_login = strchr(host, '@') && strchr(":@", host[strcspn(host, ":@/")]);

	return has_login || strchr(host, '?');
}

static bool suits_lava(const struct lava_job *job, const char *options)
{
	if (job->url && holds_secret(job->url))
		complain("--url takes no user, password or query, since the job would show them. Publish the files "
			 "where the LAVA worker needs none.");
	else if (job->url && !strstr(job->url, "://"))
		complain("--url takes an address such as https://example.org/barepmu, not '%s'", job->url);
	else if (strpbrk(options, ";$&|<>{}#"))
		complain("the boot loader's command line cannot carry these kernel options: %s", options);
	else
		return true;
	return false;
}

int lava_make_job(struct outputs *outputs, const char *path, const struct payload *payload, const struct lava_job *job)
{
	const char *scripts_path = arena_print(&outputs->arena, "%s.pmu", path);
	const char *device_type = job->device_type ? job->device_type : PLAIN_PC;
	g_autofree char *options = kernel_options_join(payload->options);
	bool has_scripts = payload->scripts;
	g_autoptr(GPtrArray) lines = strings_new();

	strings_add(lines, LAVA_JOB_START " To let warnings fail, set warn to fail in the last line.");
	add_quoted(lines, "device_type:", device_type);
	strings_add(lines, "job_name: barepmu\npriority: medium\nvisibility: personal\n"
			   "timeouts:\n  job: {minutes: 30}\n  action: {minutes: 5}\nactions:");
	bool made = suits_lava(job, options) &&
		    add_deployment(lines, job, payload->arch->image, has_scripts ? scripts_path : NULL);

	add_boot(lines, device_type, options, has_scripts);
	add_monitor(lines);
	g_autofree char *text = strings_join(lines, "\n");

	outputs_add(outputs, OUTPUT_LAVA_JOB, path, text, strlen(text));
	if (has_scripts)
		payload_add_scripts(outputs, scripts_path, payload);
	return made ? EXIT_PASSED : EXIT_BAD_INPUT;
}
