#include "host/command.h"

#include <string.h>

#include "host/image/image.h"
#include "host/image/lava.h"
#include "host/support/arguments.h"
#include "host/support/build_tree.h"
#include "host/support/files.h"
#include "host/target/kernel_options.h"
#include "lib/text.h"

/* Every medium boots a PC, and the arguments must suit that unless --arch says otherwise. */
#define USUAL_ARCH "x86_64"
/* The kernel's limits. */
#define COMMAND_LINE_MAX 4095
#define OPTIONS_MAX 128

struct request {
	const char *kind, *path, *arch;
	GPtrArray *appends;
	struct selection selection;
	struct lava_job lava;
	bool force;
};

static const struct medium {
	const char *kind;
	int (*make)(struct outputs *outputs, const char *path, const struct payload *payload);
	bool has_grub;	     /* which picks the kernel that suits a PC's CPU */
	bool has_efi_folder; /* which holds each architecture's application */
	bool takes_arch;
} media[] = {
	{"iso", image_make_iso, .has_grub = true, .has_efi_folder = true},
	{"efi", image_make_efi, .has_efi_folder = true, .takes_arch = true},
	{"pxe", image_make_pxe, .has_grub = true},
	{"disk", image_make_disk, .has_grub = true, .has_efi_folder = true, .takes_arch = true},
	{"kexec", .make = image_make_kexec},
	{"lava", .make = NULL},
};

static const struct medium *find_medium(const struct request *request)
{
	const struct medium *found = NULL;

	for (size_t i = 0; request->kind && i < ARRAY_SIZE(media); i++)
		if (!strcmp(request->kind, media[i].kind))
			found = &media[i];
	if (!found)
		complain("image needs a kind first: iso, efi, pxe, disk, kexec or lava");
	else if (!request->path || !*request->path)
		complain("image needs -o PATH");
	else if (found->make && (request->lava.device_type || request->lava.url))
		complain("--device-type and --url are for lava only");
	else if (request->arch && !found->takes_arch)
		complain("--arch is for efi and disk only");
	else if (request->arch && !(arch_find(request->arch) && arch_find(request->arch)->efi_image))
		complain("--arch %s: expected x86_64 or arm64", request->arch);
	else
		return found;
	return NULL;
}

/* GRUB puts a backslash before each ' and \, and barepmu.cfg is ASCII. */
static bool survives_loaders(const char *word)
{
	for (const char *c = word; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\') {
			complain("%s: boot loaders pass on only printable ASCII without ' and \\", word);
			return false;
		}
	}
	return true;
}

static bool fits_the_kernel(const struct payload *payload)
{
	g_autofree char *line = kernel_options_join(payload->options);
	bool fits = strlen(line) < COMMAND_LINE_MAX && payload->options->len <= OPTIONS_MAX;

	if (!fits)
		complain("the kernel takes at most %d options, of under %d characters in all", OPTIONS_MAX,
			 COMMAND_LINE_MAX);
	return fits;
}

static bool gather_options(struct payload *payload, const struct request *request)
{
	bool has_ending = false;

	selection_add_option(&request->selection, payload->options);
	strings_add_all(payload->options, request->selection.appended);
	for_each_string(option, payload->options) {
		if (!survives_loaders(option))
			return false;
		has_ending |= text_after(option, "end=") != NULL;
	}
	/* LAVA switches the machine off itself. */
	if (!has_ending && strcmp(request->kind, "lava") != 0)
		strings_add(payload->options, "end=reboot");
	return fits_the_kernel(payload);
}

static int make_and_write(const struct request *request, const struct medium *medium, const struct payload *payload)
{
	struct outputs outputs = {0};
	int status = medium->make ? medium->make(&outputs, request->path, payload)
				  : lava_make_job(&outputs, request->path, payload, &request->lava);

	if (!status && !outputs_write(&outputs, request->force))
		status = EXIT_BAD_INPUT;
	outputs_free(&outputs);
	return status;
}

/* A host of another architecture may have built only its own application. */
static const struct arch *choose_arch(const struct request *request, const struct medium *medium)
{
	const struct arch *arch = arch_find(request->arch ? request->arch : USUAL_ARCH), *own = arch_compiled_for();

	if (!request->arch && medium->takes_arch && own->efi_image && !shipped_path_if_any(arch->efi_image))
		return own;
	return arch;
}

static u8 arches_carried(const struct request *request, const struct medium *medium, const struct arch *arch)
{
	u64 carried = BIT(arch - architectures);

	for (const struct arch *each = architectures; each->name; each++) {
		bool by_efi = medium->has_efi_folder && !request->arch && each->efi_image;

		if ((by_efi && shipped_path_if_any(each->efi_image)) ||
		    (medium->has_grub && arch->multiboot && each->multiboot))
			carried |= BIT(each - architectures);
	}
	return (u8)carried;
}

static int write_image(struct request *request, const struct medium *medium)
{
	const struct arch *arch = choose_arch(request, medium);
	const struct script_target machines = {.arch = arch->name,
					       .other_arches = arches_carried(request, medium, arch)};
	int status = build_is_current(arch->image)
			     ? selection_prepare(&request->selection, &machines, arch->image, request->appends)
			     : EXIT_ERROR;

	if (status)
		return status;

	g_autoptr(GPtrArray) options = strings_new();
	const GString *scripts = request->selection.scripts.module;
	struct payload payload = {arch, options, scripts ? scripts->str : NULL, scripts ? scripts->len : 0,
				  machines.other_arches};

	return gather_options(&payload, request) ? make_and_write(request, medium, &payload) : EXIT_BAD_INPUT;
}

static int image(int argc, char **argv)
{
	g_autoptr(GPtrArray) appends = strings_new();
	struct request request = {.appends = appends, .selection = selection_new()};
	const struct argument table[] = {
		{"-o", .text = &request.path, .once = true},
		{"--append", .each = appends},
		{"--arch", .text = &request.arch, .once = true},
		{"--force", .flag = &request.force},
		LAVA_ARGUMENTS(&request.lava),
		SELECTION_ARGUMENTS(&request.selection),
		{0},
	};
	GPtrArray *words = request.selection.words;
	bool parsed = parse_arguments(argc, argv, table, words, NULL);
	g_autofree char *kind = words->len ? g_ptr_array_steal_index(words, 0) : NULL;

	request.kind = kind;

	const struct medium *medium = parsed ? find_medium(&request) : NULL;
	int status = medium ? write_image(&request, medium) : EXIT_BAD_INPUT;

	selection_free(&request.selection);
	return status;
}

COMMAND("image", "iso|efi|pxe|disk|kexec|lava -o PATH [OPTION]... [GLOB | FILE.pmu]...",
	"write boot media for an x86 or Arm machine, or a cloud",
	"  -o PATH          iso: a file for a CD or a USB stick, for BIOS and UEFI\n"
	"                   efi: a folder to copy to a FAT volume, or with the ending .img such a volume\n"
	"                   disk: a raw, partitioned disk for BIOS and UEFI, as a cloud imports it\n"
	"                   kexec: a folder whose kexec.sh replaces a running Linux with barepmu\n"
	"                   pxe: a folder for a TFTP server; lava: a job definition\n"
	"  --arch ARCH      efi and disk: boot only x86_64 or arm64, and check the arguments for that\n"
	"  --force          also replace files that barepmu did not write\n"
	"  --append TEXT    kernel options; without an end= the machine reboots after the log\n" SKIP_HELP LAVA_HELP
		SHORTCUT_HELP,
	image);
