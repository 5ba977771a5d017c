/* The stack machine. Only `on cpu` recurses, so a handler needs little of the NMI stack. */
#include "lib/script/interpreter.h"

#include "lib/format.h"

#define NO_VARIABLE SCRIPT_MAX_VARIABLES

enum script_outcome script_decline(struct script_reply *reply, enum script_outcome outcome, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	format_list(reply->why, sizeof(reply->why), pattern, arguments);
	va_end(arguments);
	return outcome;
}

static enum script_outcome take_step(const struct script_run *run, struct script_thread *thread)
{
	if (++thread->steps > run->step_limit)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "stopped at the limit of %u steps",
				      run->step_limit);
	return run->handler_outcome;
}

static struct script_loop *enter_loop(const struct script_run *run, struct script_thread *thread, bool named)
{
	struct script_loop *loop = &thread->loops[thread->loop_depth++];

	loop->next_item = 0;
	loop->variable = named ? next_operand(run, thread) : NO_VARIABLE;
	loop->name = named ? next_operand(run, thread) : NO_TEXT;
	loop->body = thread->at;
	return loop;
}

static void start_pass(struct script_run *run, struct script_thread *thread, struct script_loop *loop, u64 value,
		       enum script_quantity quantity)
{
	loop->value = value;
	if (loop->variable != NO_VARIABLE) {
		run->variables[loop->variable] = value;
		run->quantities[loop->variable] = (u8)quantity;
	}
	thread->at = loop->body;
}

static enum script_outcome start_counted_loop(struct script_run *run, struct script_thread *thread, bool is_range,
					      u32 end)
{
	u64 last = pop(thread), first = is_range ? pop(thread) : 1;

	if (!is_range && (s64)last < 0)
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "cannot repeat %lld times: the limit is from 0 to %u steps", (s64)last,
				      run->step_limit);
	if ((s64)last < (s64)first) {
		thread->at = end;
		return SCRIPT_DONE;
	}
	if (last - first >= run->step_limit - thread->steps)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "this loop would pass the limit of %u steps",
				      run->step_limit);

	struct script_loop *loop = enter_loop(run, thread, is_range);

	loop->passes_left = last - first;
	start_pass(run, thread, loop, first, QUANTITY_CONSTANT);
	return SCRIPT_DONE;
}

static void visit_item(struct script_run *run, struct script_thread *thread)
{
	struct script_loop *loop = &thread->loops[thread->loop_depth - 1];
	enum script_quantity quantity = top_quantity(thread);

	loop->next_item = thread->at;
	start_pass(run, thread, loop, pop(thread), quantity);
}

static enum script_outcome end_pass(struct script_run *run, struct script_thread *thread)
{
	struct script_loop *loop = &thread->loops[thread->loop_depth - 1];

	if (loop->next_item) {
		thread->at = loop->next_item;
	} else if (loop->passes_left) {
		loop->passes_left--;
		start_pass(run, thread, loop, loop->value + 1, QUANTITY_CONSTANT);
	} else {
		thread->loop_depth--;
	}
	return take_step(run, thread);
}

static void end_attempt(struct script_thread *thread, bool faulted)
{
	thread->attempt_depth--;
	thread->at = thread->attempts[thread->attempt_depth].recovery;
	thread->depth = thread->attempts[thread->attempt_depth].depth;
	push(thread, faulted);
}

static enum script_outcome access_register(const struct script_run *run, struct script_thread *thread,
					   enum script_access access)
{
	u64 value = pop(thread), number = pop(thread);
	enum script_outcome outcome = run->machine->access(access, number, value, &thread->reply);

	push_as(thread, thread->reply.value, access == ACCESS_TIMESTAMP ? QUANTITY_PLAIN : QUANTITY_REGISTER);
	return outcome;
}

static enum script_outcome push_filled(struct script_run *run, struct script_thread *thread, u32 index)
{
	u32 text = make_text(run, index);

	if (text == NO_TEXT)
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "the texts with names in braces take more than the limit of %u KiB",
				      SCRIPT_MAX_MADE_BYTES / 1024);
	push(thread, text);
	return SCRIPT_DONE;
}

static enum script_outcome push_code(const struct script_run *run, struct script_thread *thread, u32 index)
{
	enum script_outcome outcome = choose_variant(run, &index, &thread->reply);

	push(thread, WORKLOAD_IS_CODE | index);
	return outcome;
}

static enum script_outcome measure_and_note(struct script_run *run, struct script_thread *thread,
					    enum script_method method)
{
	bool of_code = method != METHOD_HALT && method != METHOD_CAN_COUNT &&
		       thread->stack[thread->depth - 1] & WORKLOAD_IS_CODE;
	enum script_outcome outcome = measure(run, thread, method);

	if (of_code)
		run->has_registers = method == METHOD_RUN && outcome == SCRIPT_DONE;
	return outcome;
}

static enum script_outcome lack_register(const struct script_run *run, struct script_thread *thread)
{
	return script_decline(&thread->reply, SCRIPT_UNAVAILABLE, "%s has no such register",
			      run->facts->text[FACT_ARCH]);
}

static enum script_outcome set_register(const struct script_run *run, struct script_thread *thread, u32 operand)
{
	u64 value = pop(thread);

	if (operand & REGISTER_IS_FOREIGN)
		return lack_register(run, thread);
	run->machine->set_register(operand & ~REGISTER_IS_HALF, operand & REGISTER_IS_HALF ? (u32)value : value);
	return SCRIPT_DONE;
}

static enum script_outcome push_register(const struct script_run *run, struct script_thread *thread, u32 operand)
{
	if (operand & REGISTER_IS_FOREIGN)
		return lack_register(run, thread);
	if (!run->has_registers)
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "registers are kept only by run(asm(...)), if it ends without a fault, and until "
				      "the next asm runs");

	u64 value = run->machine->register_after(operand & ~REGISTER_IS_HALF);

	push_as(thread, operand & REGISTER_IS_HALF ? (u32)value : value, QUANTITY_REGISTER);
	return SCRIPT_DONE;
}

static u64 fact_of(const struct script_run *run, const struct script_thread *thread, enum script_fact fact)
{
	return fact == FACT_CPU && thread == &run->interrupt ? run->interrupted_cpu : run->facts->number[fact];
}

static enum script_outcome execute(struct script_run *run, struct script_thread *thread, u32 instruction)
{
	enum operation operation = operation_of(instruction);
	u32 operand = operand_of(instruction);

	switch (operation) {
	case OP_STATEMENT:
		thread->line = operand;
		thread->evidence.comparison_count = 0;
		return take_step(run, thread);
	case OP_PUSH:
		push_as(thread, operand, QUANTITY_CONSTANT);
		break;
	case OP_WIDEN:
		push_as(thread, pop(thread) << OPERAND_BITS | operand, QUANTITY_CONSTANT);
		break;
	case OP_DROP:
		pop(thread);
		break;
	case OP_LOAD:
		push_as(thread, run->variables[operand], run->quantities[operand]);
		break;
	case OP_STORE:
		run->quantities[operand] = (u8)top_quantity(thread);
		run->variables[operand] = pop(thread);
		break;
	case OP_FACT:
		push_as(thread, fact_of(run, thread, operand), QUANTITY_CONSTANT);
		break;
	case OP_PMIS:
		push(thread, run->interrupts);
		break;
	case OP_FILL:
		return push_filled(run, thread, operand);
	case OP_JUMP:
		thread->at = operand;
		break;
	case OP_JUMP_UNLESS:
		if (!pop(thread))
			thread->at = operand;
		break;
	case OP_AND_THEN:
	case OP_OR_ELSE:
		if (!thread->stack[thread->depth - 1] == (operation == OP_AND_THEN))
			thread->at = operand;
		else
			pop(thread);
		break;
	case OP_TRY:
		thread->attempts[thread->attempt_depth].recovery = operand;
		thread->attempts[thread->attempt_depth++].depth = thread->depth;
		break;
	case OP_TRIED:
		end_attempt(thread, false);
		break;
	case OP_EXCEPTION:
		push(thread, exception_text(pop(thread) ? thread->reply.exception : NULL));
		break;
	case OP_ON_CPU:
		return run->machine->on_cpu(pop(thread), &thread->reply);
	case OP_ON_PMI:
		run->handler = thread->at;
		thread->at = operand;
		break;
	case OP_REPEAT:
	case OP_RANGE:
		return start_counted_loop(run, thread, operation == OP_RANGE, operand);
	case OP_LIST:
		enter_loop(run, thread, true)->body = operand;
		break;
	case OP_VISIT:
		visit_item(run, thread);
		break;
	case OP_LEAVE:
		thread->loop_depth--;
		thread->at = operand;
		break;
	case OP_NEXT:
		return end_pass(run, thread);
	case OP_ACCESS:
		return access_register(run, thread, operand);
	case OP_WORKLOAD:
		return make_workload(thread, operand);
	case OP_CODE:
		return push_code(run, thread, operand);
	case OP_USER:
		push(thread, WORKLOAD_IS_USER | pop(thread));
		break;
	case OP_MEASURE:
		return measure_and_note(run, thread, operand);
	case OP_REGISTER:
		return push_register(run, thread, operand);
	case OP_SET_REGISTER:
		return set_register(run, thread, operand);
	case OP_MIGRATE:
		push(thread, 0);
		return run->machine->migrate(&thread->reply);
	case OP_REQUIRE:
		return check_requirement(run, thread, operand);
	case OP_EXPECT:
		note_expectation(run, thread, operand);
		break;
	case OP_RECORD:
		return note_value(run, thread);
	case OP_SHOW:
		show_value(run, thread, operand);
		break;
	case OP_PRINT:
		return print_line(run, thread);
	default:
		return calculate(run, thread, instruction);
	}
	return SCRIPT_DONE;
}

static enum script_outcome run_to_end(struct script_run *run, struct script_thread *thread)
{
	for (;;) {
		u32 instruction = run->program->instructions[thread->at++];

		if (operation_of(instruction) == OP_END)
			return SCRIPT_DONE;

		enum script_outcome outcome = execute(run, thread, instruction);

		if (outcome == SCRIPT_FAULTED && thread->attempt_depth)
			end_attempt(thread, true);
		else if (outcome != SCRIPT_DONE)
			return outcome;
	}
}

static enum script_outcome run_thread(struct script_run *run, struct script_thread *thread, u32 start)
{
	thread->at = start;
	thread->depth = thread->loop_depth = thread->attempt_depth = 0;
	thread->reply.exception = "";
	return run_to_end(run, thread);
}

enum script_outcome script_run_block(struct script_run *run)
{
	return run_to_end(run, &run->main);
}

enum script_outcome script_run(struct script_run *run, const struct script_experiment *experiment)
{
	for (size_t i = 0; i < SCRIPT_MAX_VARIABLES; i++) {
		run->variables[i] = 0;
		run->quantities[i] = QUANTITY_CONSTANT;
	}
	run->interrupts = run->handler = 0;
	run->has_registers = false;
	run->handler_outcome = SCRIPT_DONE;
	run->main.line = run->main.steps = run->interrupt.steps = 0;
	run->expectation_count = run->metric_count = run->value_count = 0;
	run->print_count = run->line_length = run->made_size = 0;

	enum script_outcome outcome = run_thread(run, &run->main, 0);

	if (outcome == SCRIPT_DONE && experiment->watches_interrupts)
		outcome = run->machine->watch_interrupts(&run->main.reply);
	if (outcome == SCRIPT_DONE)
		outcome = run_thread(run, &run->main, experiment->start);
	run->handler = 0;
	if (run->handler_outcome == SCRIPT_DONE)
		return outcome;
	run->main.line = run->interrupt.line;
	return script_decline(&run->main.reply, run->handler_outcome, "in the handler: %s", run->interrupt.reply.why);
}

void script_interrupt(struct script_run *run, u32 cpu)
{
	run->interrupted_cpu = cpu;
	run->interrupts++;
	if (run->handler && run->handler_outcome == SCRIPT_DONE)
		run->handler_outcome = run_thread(run, &run->interrupt, run->handler);
}
