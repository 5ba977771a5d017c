#include "boot/efi/loader.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define READING_MICROSECONDS 10000000

EFI_SYSTEM_TABLE *efi;
EFI_BOOT_SERVICES *services;

static char command_line[COMMAND_LINE_SIZE];

/* Shim refuses an image that has no revocation data. */
static const char sbat[] __attribute__((used, section(".sbat"))) =
	"sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"
	"barepmu,1,barepmu,barepmu,1,none\n";

static void show(const char *text)
{
	for (; efi->ConOut && *text; text++)
		efi->ConOut->OutputString(efi->ConOut, (CHAR16[]){(u8)*text, 0});
}

bool give_up(const char *pattern, ...)
{
	char text[400];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	show("\r\nBail out! barepmu: ");
	show(text);
	show("\r\n");
	return false;
}

void *take_pages_up_to(u64 last, size_t size)
{
	EFI_PHYSICAL_ADDRESS address = last;

	if (services->AllocatePages(AllocateMaxAddress, EfiLoaderData, size / EFI_PAGE_SIZE + 1, &address) ==
	    EFI_SUCCESS)
		return memset((void *)address, 0, size);
	give_up("there are no %zu bytes free below %#llx", size, last + 1);
	return NULL;
}

static bool gather_information(EFI_HANDLE image)
{
	EFI_GUID guid = LOADED_IMAGE_PROTOCOL;
	EFI_LOADED_IMAGE *self;

	if (services->HandleProtocol(image, &guid, (void **)&self) != EFI_SUCCESS)
		return give_up("the firmware does not say where this image came from");
	/* Even after a failure the options are read, for their end=. */
	bool good = handover_begin() && files_read(self, command_line);

	return options_add_entry(command_line, self) && good && handover_prepare(self, command_line);
}

/* Back in the firmware's shell or menu, an unattended machine would wait for ever. */
static EFI_STATUS end_as_asked(void)
{
	const char *ending = "";
	bool quoted = false;

	for (const char *at = command_line; *at; at++) {
		if (!quoted && (at == command_line || (u8)at[-1] <= ' ') && text_after(at, "end="))
			ending = text_after(at, "end=");
		quoted ^= *at == '"';
	}
	services->Stall(READING_MICROSECONDS);
	if (text_after(ending, "reboot") || text_after(ending, "poweroff"))
		efi->RuntimeServices->ResetSystem(*ending == 'r' ? EfiResetCold : EfiResetShutdown, EFI_SUCCESS, 0,
						  NULL);
	return EFI_LOAD_ERROR;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
	efi = system;
	services = system->BootServices;
	services->SetWatchdogTimer(0, 0, 0, NULL);
	if (!gather_information(image) || !leave_boot_services(image))
		return end_as_asked();
	handover_enter_kernel();
}
