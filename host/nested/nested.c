#include "host/nested/nested.h"

#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "host/command.h"
#include "host/nested/console.h"
#include "host/nested/job.h"
#include "host/nested/ram_disk.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"
#include "host/support/process.h"
#include "lib/text.h"

#define USUAL_SERIES "6.12"
#define SECONDS_TO_START 600
#define LONGEST_DOWNLOAD_MS (24 * 3600 * 1000ULL)

/* The user's options follow these, and so override them. */
static const char *const host_options[] = {
	"console=ttyS0 earlyprintk=serial printk.time=0 panic=-1 oops=panic",
	("LD_LIBRARY_PATH=" JOB_LIBRARIES),
	"nmi_watchdog=0",
	/* The rest only spares the emulator work. */
	"mitigations=off nokaslr cryptomgr.notests no_timer_check rodata=off hpet=disable",
	"initcall_blacklist=load_system_certificate_list,jent_mod_init,cubictcp_register",
	"initcall_blacklist=btf_module_init,init_blk_tracer,trace_eval_init,init_kprobe_trace",
};

/* What QEMU's PC loads to boot a multiboot image. */
static const char *const firmware[] = {"bios-256k.bin", "kvmvapic.bin", "multiboot.bin", "multiboot_dma.bin"};

static struct ram_disk disk;
static GPtrArray *no_arguments;

/* A target is named after its host's module. */
static const char *kvm_module(const struct vm_config *config)
{
	return text_after(config->target->name, "nested:");
}

/* The script leaves vmlinuz and a folder of modules in this one. It talks to the user itself. */
static int get_kernel(const struct vm_config *config, const char *folder)
{
	const char *which = config->host_kernel ? config->host_kernel : USUAL_SERIES;
	const char *script = shipped_path(NESTED_KERNEL_SCRIPT);
	char *const argv[] = {"bash", (char *)script, (char *)which, (char *)folder, (char *)kvm_module(config), NULL};
	struct process process;
	int status = script && process_start(&process, argv, 0) ? process_finish(&process, LONGEST_DOWNLOAD_MS) : -1;

	return status == EXIT_PASSED || status == EXIT_BAD_INPUT ? status : EXIT_ERROR;
}

static void add_in_folder(const char *folder, const char *source)
{
	g_autofree char *name = g_strdup_printf("%s%s", folder, strrchr(source, '/'));

	ram_disk_add(&disk, name, source);
}

static void add_modules(const struct vm_config *config)
{
	g_autofree char *name = g_strdup_printf("host/%s/*.ko", kvm_module(config));
	const char *pattern = temp_plain_path(name);
	glob_t found = {0};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_in_folder(JOB_MODULES, found.gl_pathv[i]);
	globfree(&found);
}

static bool is_x86_64_program(const char *path)
{
	FILE *file = fopen(path, "rbe");
	Elf64_Ehdr header;
	bool is = file && fread(&header, sizeof(header), 1, file) && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
		  header.e_machine == EM_X86_64;

	if (file)
		fclose(file);
	return is;
}

static int add_qemu(const struct vm_config *config)
{
	g_autofree char *path = g_find_program_in_path(vm_config_qemu(config));
	bool native = path && is_x86_64_program(path), added = native && ram_disk_add_program(&disk, JOB_QEMU, path);

	if (!native)
		complain("%s must run inside the simulated host, but is a script or no x86-64 program; name another "
			 "with --qemu",
			 vm_config_qemu(config));
	for (size_t i = 0; added && i < ARRAY_SIZE(firmware); i++) {
		g_autofree char *file = vm_config_firmware(config, firmware[i]);

		if (file)
			add_in_folder(JOB_FIRMWARE, file);
	}
	return added ? EXIT_PASSED : config->qemu ? EXIT_BAD_INPUT : EXIT_ERROR;
}

static bool add_init(void)
{
	const char *path = shipped_path(NESTED_INIT);

	return path && ram_disk_add_program(&disk, "/init", path);
}

/* --qemu and QEMU's arguments are the guest's, as on the target kvm. So are --migrate and the kernel's options. */
static struct vm_config host_of(const struct vm_config *config, struct target *target)
{
	struct vm_config host = *config;
	enum sim_key extension = text_equal(kvm_module(config), "kvm-intel") ? SIM_KEY_VMX : SIM_KEY_SVM;

	*target = *config->target;
	target->platform = target->platform->host;
	host.target = target;
	host.qemu = NULL;
	host.qemu_arguments = no_arguments;
	host.migrate = false;
	if (!host.settings.given[extension]) {
		host.settings.given[extension] = true;
		host.settings.value[extension] = 1;
	}
	return host;
}

int nested_prepare(const struct vm_config *config)
{
	disk = (struct ram_disk){strings_new(), strings_new()};
	no_arguments = strings_new();

	struct target target;
	struct vm_config host = host_of(config, &target);
	const char *folder = temp_path("host");
	int status = vm_config_check_host(&host);

	if (!status)
		status = add_qemu(config);
	if (!status)
		status = add_init() ? get_kernel(config, folder) : EXIT_ERROR;
	add_modules(config);
	return status;
}

static bool write_job(const struct vm_config *config, const struct guest *guest, const char *path)
{
	g_autoptr(GPtrArray) words = strings_new();
	g_autoptr(GString) job = g_string_new(NULL);

	strings_add(words, "init");
	strings_addf(words, "--cpus=%llu", config->cpus);
	strings_addf(words, "--append=%s", guest->options);
	if (config->migrate)
		strings_add(words, "--migrate");
	if (config->verbose)
		strings_add(words, "--verbose");
	strings_add_split(words, "-- -L " JOB_FIRMWARE, " ");
	strings_add_all(words, config->qemu_arguments);
	for_each_string(word, words)
		g_string_append_len(job, word, (gssize)strlen(word) + 1);
	return write_file(path, job->str, job->len);
}

static bool write_ram_disk(const struct vm_config *config, const struct guest *guest, const char *path)
{
	const char *job = temp_path("job");

	ram_disk_add(&disk, JOB_FILE, job);
	ram_disk_add(&disk, JOB_KERNEL, guest->kernel);
	if (guest->module)
		ram_disk_add(&disk, JOB_SCRIPTS, guest->module);

	return write_job(config, guest, job) && ram_disk_write(&disk, path);
}

static char *host_command_line(const struct vm_config *config)
{
	g_autoptr(GPtrArray) words = strings_new();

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
	const char *kernel = temp_path("host/vmlinuz"), *ram_disk = temp_path("ram-disk");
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
