#include "host/image/grub.h"

#include <string.h>
#include <unistd.h>

#include "host/command.h"
#include "host/image/owner.h"
#include "host/support/build_tree.h"
#include "host/support/cleanup.h"

#define PACKAGES "grub-common grub-pc-bin grub-efi-amd64-bin"
#define COMMON_MODULES "normal configfile test cpuid multiboot2 echo sleep reboot "

/* Neither for the network has a disk driver, and those for a disk search no other. */
static const struct {
	const char *platform, *format, *modules;
} kinds[] = {
	[GRUB_BIOS_DISK] = {"i386-pc", "i386-pc-eltorito", COMMON_MODULES "biosdisk iso9660"},
	[GRUB_BIOS_GPT] = {"i386-pc", "i386-pc", COMMON_MODULES "biosdisk part_gpt fat"},
	[GRUB_BIOS_NETWORK] = {"i386-pc", "i386-pc-pxe", COMMON_MODULES "pxe tftp"},
	[GRUB_UEFI_NETWORK] = {"x86_64-efi", "x86_64-efi", COMMON_MODULES "efinet tftp efi_gop"},
};

/* What stands before /usr. */
static char *root;

static bool has_file(const char *under, const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/usr/%s/%s", under, folder, name);

	return access(path, R_OK) == 0;
}

static bool try_root(char *under, const char *platform)
{
	g_free(root);
	root = under;
	return has_file(root, "bin", "grub-mkimage") && has_file(root, "lib/grub", platform);
}

static char *cache_folder(void)
{
	return g_build_filename(g_get_user_cache_dir(), "barepmu", "grub", NULL);
}

static bool unpack(void)
{
	g_autofree char *setup = checkout_path("tools/setup");
	const char *const arguments[] = {
		setup, "unpack", "grub", "grub-common", "grub-pc-bin", "grub-efi-amd64-bin", "libdevmapper1.02.1",
		NULL};

	if (setup)
		complain("unpacking GRUB into a cache folder; nothing is installed");
	return setup && run_tool("bash", arguments);
}

static bool find(const char *platform)
{
	if (try_root(g_strdup(""), platform) || try_root(cache_folder(), platform) ||
	    (unpack() && try_root(cache_folder(), platform)))
		return true;
	complain("this kind of image needs GRUB for %s. Install " PACKAGES ", or unpack them into %s with dpkg-deb -x.",
		 platform, root);
	return false;
}

char *grub_file(const char *name)
{
	return g_strdup_printf("%s/usr/lib/grub/%s", root, name);
}

const char *grub_make_loader(enum grub_kind kind, const char *prefix, const char *name)
{
	g_autoptr(GPtrArray) arguments = strings_new();

	if (!find(kinds[kind].platform))
		return NULL;
	const char *loader = temp_plain_path(name);

	strings_add(arguments, "env");
	if (*root)
		strings_addf(arguments, "LD_LIBRARY_PATH=%s/lib/x86_64-linux-gnu:%s/usr/lib/x86_64-linux-gnu", root,
			     root);
	strings_addf(arguments, "%s/usr/bin/grub-mkimage", root);
	strings_addf(arguments, "--directory=%s/usr/lib/grub/%s", root, kinds[kind].platform);
	strings_addf(arguments, "--format=%s", kinds[kind].format);
	strings_addf(arguments, "--prefix=%s", prefix);
	strings_addf(arguments, "--output=%s", loader);
	strings_add_split(arguments, kinds[kind].modules, " ");
	return run_tool("coreutils", (const char *const *)strings_vector(arguments)) ? loader : NULL;
}

bool grub_add_loader(struct outputs *outputs, enum grub_kind kind, const char *prefix, const char *name)
{
	const char *loader = grub_make_loader(kind, prefix, name);

	return loader && outputs_add_file(outputs, OUTPUT_GRUB, name, loader);
}

/* If the kernel cannot be loaded, a reboot frees an unattended machine where GRUB's prompt would hold it. */
static char *configuration(const struct payload *payload)
{
	g_autofree char *options = strings_join(payload->options, "' '");

	return g_strdup_printf(GRUB_FILE_START " else set arch=i586; fi\n"
					       "if multiboot2 $prefix/barepmu-$arch.elf '%s'; then\n"
					       "\tif [ $grub_platform = pc ]; then set gfxpayload=text; fi\n"
					       "\t%s\n"
					       "fi\n" GRUB_FILE_END,
			       options,
			       payload->scripts ? "if module2 $prefix/" SCRIPTS_FILE " " SCRIPTS_FILE "; then boot; fi"
						: "boot");
}

bool grub_add_payload(struct outputs *outputs, const struct payload *payload)
{
	g_autofree char *text = configuration(payload);

	outputs_add(outputs, OUTPUT_GRUB_CONFIGURATION, GRUB_FILE, text, strlen(text));
	payload_add_scripts(outputs, SCRIPTS_FILE, payload);
	for (const struct arch *arch = architectures; arch->name; arch++)
		if (arch->multiboot && !outputs_add_shipped(outputs, OUTPUT_KERNEL, arch->image, arch->image))
			return false;
	return true;
}
