#include "boot/efi/loader.h"

#define MAP_ROOM (256 << 10)
#define EXIT_ATTEMPTS 8

/* Static, since nothing may be allocated once ExitBootServices has failed. */
static u64 map[MAP_ROOM / 8];
static UINTN map_size, map_key, descriptor_size;

bool memory_map_read(void)
{
	UINT32 version;

	map_size = sizeof(map);
	return services->GetMemoryMap(&map_size, (void *)map, &map_key, &descriptor_size, &version) == EFI_SUCCESS;
}

const EFI_MEMORY_DESCRIPTOR *memory_map_entry(size_t index)
{
	return index < map_size / descriptor_size ? (const void *)((const u8 *)map + index * descriptor_size) : NULL;
}

/* A timer's handler or a driver's farewell may change the map after it was read, and then the call fails. */
bool leave_boot_services(EFI_HANDLE image)
{
	for (unsigned attempt = 0; attempt < EXIT_ATTEMPTS && memory_map_read(); attempt++)
		if (services->ExitBootServices(image, map_key) == EFI_SUCCESS)
			return true;
	return give_up("the firmware refuses to end its boot services");
}
