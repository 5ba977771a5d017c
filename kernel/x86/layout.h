/* Selectors, stacks and vectors, for C and assembly. */
#pragma once

#define KERNEL_CODE 0x08
#define KERNEL_DATA 0x10
#define USER_CODE 0x1b
#define USER_DATA 0x23
#define DOUBLE_FAULT_TASK 0x28 /* of the 32-bit kernel */
/* Each CPU has a task-state descriptor, 16 bytes apart, so the task register tells which CPU this is. */
#define FIRST_TASK 0x30

/* A function probes each page of a large frame, so the stack pointer is at most a page past the last store. */
#define STACK_GUARD_SIZE 8192
#define STACK_SIZE (STACK_GUARD_SIZE + 131072)

#define VECTOR_NMI 2
#define VECTOR_DOUBLE_FAULT 8
#define VECTOR_GENERAL_PROTECTION 13
#define VECTOR_PAGE_FAULT 14
#define VECTOR_MACHINE_CHECK 18
#define VECTOR_EXCEPTIONS 32
#define VECTOR_LEAVE_USER 0x30
#define VECTOR_NOTHING 0x31 /* its handler is one IRET */
#define VECTOR_WAKE 0x32    /* only ends a halt */
#define VECTOR_TIMER 0x33
#define VECTOR_PMI 0x34
#define VECTOR_ALARM_TRIAL 0x3e /* it is only counted, as a stray */
#define VECTOR_SPURIOUS 0x3f
#define VECTOR_OTHER 0x40 /* its stub serves all the later ones too */
#define VECTOR_COUNT 256
#define TRAP_STUB_SIZE 16
