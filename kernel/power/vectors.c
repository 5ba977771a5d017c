#include "kernel/power/trap.h"
#include "lib/memory.h"

extern const char vectors_start[], vectors_end[], window_user_exit[];

/* Below the first vector, threads that kexec left behind may be running. */
void vectors_install(void)
{
	size_t size = (size_t)(vectors_end - vectors_start) - VECTOR_FIRST;
	u64 toc;

	__asm__("mr %0, 2" : "=r"(toc));
	*low_memory(LOW_TOC) = toc;
	*low_memory(LOW_TRAP_ENTRY) = (uintptr_t)trap_entry;
	*low_memory(LOW_PMI_ENTRY) = (uintptr_t)pmi_entry;
	PMI_FRAME->at = (struct interrupted){.maskable = true};
	*low_memory(LOW_USER_EXIT) = (uintptr_t)window_user_exit;
	/* A word of 0 is no instruction, so a call through NULL faults. */
	*low_memory(0) = 0;
	code_sync(NULL, sizeof(u64));
	memcpy((void *)VECTOR_FIRST, vectors_start + VECTOR_FIRST, size);
	code_sync((void *)VECTOR_FIRST, size);
}
