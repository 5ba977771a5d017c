#include "host/nested/nested.h"

#include "host/command.h"
#include "host/nested/console.h"
#include "host/nested/job.h"
#include "host/nested/kind.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"
#include "host/support/process.h"
#include "lib/text.h"

#define USUAL_SERIES "6.12"
#define KERNEL "host/vmlinuz"
#define SECONDS_TO_START 600
#define LONGEST_DOWNLOAD_MS (24 * 3600 * 1000ULL)

/* The user's options follow these, and so override them. */
static const char *const host_options[] = {
	"printk.time=0 panic=-1 oops=panic nmi_watchdog=0",
	/* The rest only spares the emulator work. */
	"nokaslr cryptomgr.notests rodata=off",
	"initcall_blacklist=load_system_certificate_list,jent_mod_init,cubictcp_register",
	"initcall_blacklist=btf_module_init,init_blk_tracer,trace_eval_init,init_kprobe_trace",
};

static struct ram_disk disk;
static GPtrArray *no_arguments;

static const struct host_kind *kind_of(const struct vm_config *config)
{
	return config->target->platform == &platform_nested_virt ? &host_arm64 : &host_x86;
}

/* The script talks to the user itself. */
int nested_fetch(const char *what, const char *folder, const char *kind)
{
	const char *script = shipped_path(NESTED_KERNEL_SCRIPT);
	char *const argv[] = {"bash", (char *)script, (char *)what, (char *)temp_path(folder), (char *)kind, NULL};
	struct process process;
	int status = script && process_start(&process, argv, 0) ? process_finish(&process, LONGEST_DOWNLOAD_MS) : -1;

	return status == EXIT_PASSED || status == EXIT_BAD_INPUT ? status : EXIT_ERROR;
}

/* A target is named after its host's module, which has a folder beside vmlinuz. */
static int add_kernel(const struct vm_config *config)
{
	const char *module = text_after(config->target->name, "nested:");
	g_autofree char *modules = g_strdup_printf("host/%s/*.ko", module);
	int status = nested_fetch(config->host_kernel ? config->host_kernel : USUAL_SERIES, "host", module);

	ram_disk_add_matches(&disk, JOB_MODULES, temp_plain_path(modules));
	return status;
}

/* --qemu and QEMU's arguments are the guest's, as on the target kvm. So are --migrate and the kernel's options. */
static struct vm_config host_of(const struct vm_config *config, struct target *target)
{
	struct vm_config host = *config;

	*target = *config->target;
	target->platform = target->platform->host;
	host.target = target;
	host.qemu = NULL;
	host.qemu_arguments = no_arguments;
	host.migrate = false;
	kind_of(config)->adapt_machine(&host);
	return host;
}

int nested_prepare(const struct vm_config *config)
{
	disk = (struct ram_disk){strings_new(), strings_new()};
	no_arguments = strings_new();

	struct target target;
	struct vm_config host = host_of(config, &target);
	int status = vm_config_check_host(&host);

	if (!status)
		status = kind_of(config)->add_programs(config, &disk);
	if (!status)
		status = add_kernel(config);
	if (!status && kind_of(config)->check_options)
		status = kind_of(config)->check_options(config, temp_path(KERNEL));
	return status;
}

static bool write_ram_disk(const struct vm_config *config, const struct guest *guest, const char *path)
{
	const char *job = temp_path("job");

	ram_disk_add(&disk, JOB_FILE, job);
	ram_disk_add(&disk, JOB_KERNEL, guest->kernel);
	if (guest->module)
		ram_disk_add(&disk, JOB_SCRIPTS, guest->module);

	return kind_of(config)->write_job(config, guest, job) && ram_disk_write(&disk, path);
}

static char *host_command_line(const struct vm_config *config)
{
	g_autoptr(GPtrArray) words = strings_new();

	strings_add(words, kind_of(config)->options);
	for (size_t i = 0; i < ARRAY_SIZE(host_options); i++)
		strings_add(words, host_options[i]);
	strings_add_all(words, config->host_appends);
	/*
	 * The simulator's own time makes every NMI look slow, and perf would lower its sample rate. After this, Linux
	 * lets nobody else set that rate.
	 */
	strings_add(words, "sysctl." HOST_SYSCTL "=0");
	/* Level 5 is the lowest that shows a warning, so the user's "quiet" must not have the last word. */
	strings_addf(words, "loglevel=%d", config->verbose ? 7 : 5);

	return strings_join(words, " ");
}

struct boot_outcome nested_boot(const struct vm_config *config, const struct guest *guest, console_reader *reader,
				void *context)
{
	struct target target;
	struct vm_config host = host_of(config, &target);
	struct host_console console;
	struct boot_outcome outcome = {.end = BOOT_HOST_ERROR, .why = "the host could not be started"};
	const char *kernel = temp_path(KERNEL), *ram_disk = temp_path("ram-disk");
	g_autofree char *line = host_command_line(config);

	if (write_ram_disk(config, guest, ram_disk) && host_console_open(&console, config->verbose)) {
		const struct guest host_linux = {.kernel = kernel,
						 .options = line,
						 .module = ram_disk,
						 .side_console = &console.port,
						 .seconds_to_start = SECONDS_TO_START};

		outcome = boot_machine(&host, &host_linux, reader, context);
		host_console_close(&console, &outcome);
	}
	return outcome;
}
