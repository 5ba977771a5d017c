/* A task that is not running is a jump, kept on its own stack. */
#include "kernel/task.h"

#include "kernel/arm64/gic.h"
#include "kernel/jump.h"

struct first_frame {
	u64 kept[KEPT_SIZE / sizeof(u64) - 1];
	void (*lr)(void);
	struct jump jump;
} __attribute__((aligned(16)));

void task_prepare(struct task *task, struct task_stacks *stacks, void (*entry)(void))
{
	struct first_frame *frame = (struct first_frame *)(stacks->own + sizeof(stacks->own)) - 1;

	memory_unmap_page(stacks->own);
	memory_unmap_page(stacks->trap);
	frame->lr = entry;
	frame->jump = (struct jump){{frame, stacks->trap + sizeof(stacks->trap)}};
	task->stack_pointer = &frame->jump;
}

static void resume(void *jump)
{
	jump_back(jump);
}

/* Interrupts are off by PSTATE.I in a handler, and by the mask elsewhere, so each task gets its own way back. */
void task_switch(struct task *from, const struct task *to)
{
	u64 flags = mrs(daif);
	u32 mask = gic_mask();
	struct jump jump;

	__asm__ volatile("msr daifset, #2" ::: "memory");
	from->stack_pointer = &jump;
	jump_call(&jump, resume, to->stack_pointer);
	from->stack_pointer = NULL;
	gic_set_mask(mask);
	msr(daif, flags);
}
