/*
 * Stands between OVMF and the loader, and does what real firmware has done. It reports on QEMU's debug console,
 * since the firmware's own is gone by the end.
 */
#include "boot/efi/loader.h"
#include "kernel/x86/cpu.h"

#define DEBUG_CONSOLE 0xe9
#define IN_THE_KERNEL 0x200000
#define MSR_APIC_BASE 0x1b
#define BASE_X2APIC 0x400
#define CPUID_HAS_X2APIC BIT(21)

EFI_STATUS awkward_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

static EFI_BOOT_SERVICES *real;

static void report(const char *text)
{
	while (*text)
		port_out(DEBUG_CONSOLE, (u8)*text++);
}

static EFI_STATUS EFIAPI set_watchdog(UINTN seconds, UINT64 code, UINTN size, CHAR16 *data)
{
	report(seconds ? "watchdog set\n" : "watchdog cancelled\n");
	return real->SetWatchdogTimer(seconds, code, size, data);
}

static void switch_to_x2apic(void)
{
	u32 low, high;

	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(MSR_APIC_BASE));
	__asm__ volatile("wrmsr" : : "a"(low | BASE_X2APIC), "d"(high), "c"(MSR_APIC_BASE));
}

/* The first two times, the map changes just before the call. */
static EFI_STATUS EFIAPI exit_boot_services(EFI_HANDLE image, UINTN key)
{
	static unsigned calls;
	EFI_PHYSICAL_ADDRESS page;

	if (calls++ < 2)
		real->AllocatePages(AllocateAnyPages, EfiBootServicesData, 1, &page);
	EFI_STATUS status = real->ExitBootServices(image, key);

	report(status == EFI_SUCCESS ? "exit allowed\n" : "exit refused\n");
	if (status == EFI_SUCCESS && (cpuid_raw(1, 0).ecx & CPUID_HAS_X2APIC))
		switch_to_x2apic();
	return status;
}

/* Options that start with a ! ask for firmware that keeps a page for good, where otherwise an earlier loader took it.
 */
static bool keeps_memory(EFI_HANDLE image)
{
	EFI_GUID guid = LOADED_IMAGE_PROTOCOL;
	EFI_LOADED_IMAGE *self;

	return real->HandleProtocol(image, &guid, (void **)&self) == EFI_SUCCESS && self->LoadOptionsSize &&
	       *(const CHAR16 *)self->LoadOptions == '!';
}

EFI_STATUS awkward_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
	static EFI_SYSTEM_TABLE table;
	static EFI_BOOT_SERVICES awkward;
	EFI_PHYSICAL_ADDRESS page = IN_THE_KERNEL;

	real = system->BootServices;
	if (real->AllocatePages(AllocateAddress, keeps_memory(image) ? EfiReservedMemoryType : EfiLoaderData, 1,
				&page) == EFI_SUCCESS)
		report("page taken\n");
	awkward = *real;
	awkward.SetWatchdogTimer = set_watchdog;
	awkward.ExitBootServices = exit_boot_services;
	table = *system;
	table.BootServices = &awkward;
	return efi_main(image, &table);
}
