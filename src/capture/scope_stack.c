#include "capture/scope_stack.h"

#include <stdlib.h>

#include "base/bytes.h"

enum {
    EXPLICIT_SCOPES_TO_GIVE_UP = 1024,
    /* One function's stack pointer varies by up to this much, with the arguments that it passes. */
    STACK_POINTER_SLACK = 512,
    /* A stack pointer that is further above a variable may be on a fiber's or a signal handler's
     * stack, which the program has placed inside the thread's own. */
    MAX_UNWOUND_BYTES = 4096,
};

/* Of the outermost `live` scopes. One has been skipped if `next` shows that its variable is gone,
 * and those inside it have gone with it. */
static size_t count_not_skipped(const struct ut_scope_stack *stack, size_t live,
                                const struct ut_stack_entry *next)
{
    bool are_below = true; /* this scope and all inside it are below the stack pointer */
    for (size_t i = live; i > 0; i--) {
        const struct ut_stack_entry *scope = &stack->scopes[i - 1];
        are_below &=
            scope->stack_pointer < next->stack_pointer && scope->variable <= next->stack_pointer;
        if (scope->stack_pointer > next->stack_pointer + STACK_POINTER_SLACK ||
            (!scope->variable && !are_below))
            break;
        const bool is_unwound = are_below && scope->variable &&
                                next->stack_pointer - scope->variable < MAX_UNWOUND_BYTES;
        /* The new variable has this scope's address, so this scope is dead. The ones inside it may
         * be live, unless this same macro is being run again. */
        const bool is_overwritten = next->variable && scope->variable == next->variable &&
                                    (i == live || scope->site == next->site);
        if (is_unwound || is_overwritten)
            live = i - 1;
    }
    return live;
}

size_t ut_scope_stack_count_live(const struct ut_scope_stack *stack,
                                 const struct ut_stack_entry *next)
{
    size_t live = stack->count;
    /* Where a program skips its END calls, the stack would fill up and stay full. */
    if (UT_UNLIKELY(live == UT_MAX_SCOPE_DEPTH)) {
        while (live > UT_MAX_SCOPE_DEPTH - EXPLICIT_SCOPES_TO_GIVE_UP &&
               stack->scopes[live - 1].kind == UT_SCOPE_EXPLICIT)
            live--;
    }
    return next->variable ? count_not_skipped(stack, live, next) : live;
}

size_t ut_scope_stack_count_live_at(const struct ut_scope_stack *stack, uint64_t stack_pointer)
{
    return count_not_skipped(stack, stack->count,
                             &(struct ut_stack_entry){.stack_pointer = stack_pointer});
}

static void ignore_ends(struct ut_stack_entry *scope, uint32_t count, uint64_t stack_pointer)
{
    scope->ends_to_ignore += count;
    scope->ignored_stack_pointer = stack_pointer;
}

bool ut_scope_stack_reserve(struct ut_scope_stack *stack, const struct ut_stack_entry *next)
{
    if (UT_LIKELY(stack->count < UT_MAX_SCOPE_DEPTH && !stack->dropped_v0_1 &&
                  UT_ARRAY_RESERVE(stack->scopes, stack->capacity, stack->count + 1)))
        return true;
    if (next->kind == UT_SCOPE_EXPLICIT)
        ignore_ends(ut_scope_stack_top(stack), 1, next->stack_pointer);
    stack->dropped_v0_1 += next->kind == UT_SCOPE_V0_1;
    return false;
}

void ut_scope_stack_pop(struct ut_scope_stack *stack, bool is_abandoned)
{
    const struct ut_stack_entry *popped = &stack->scopes[--stack->count];
    if (is_abandoned && popped->kind == UT_SCOPE_EXPLICIT)
        ignore_ends(ut_scope_stack_top(stack), 1, popped->stack_pointer);
    if (popped->ends_to_ignore)
        ignore_ends(ut_scope_stack_top(stack), popped->ends_to_ignore,
                    popped->ignored_stack_pointer);
    stack->dropped_v0_1 = 0;
}

size_t ut_scope_stack_find_block(const struct ut_scope_stack *stack, uint64_t token)
{
    for (size_t i = stack->count; i-- > 0;) {
        if (stack->scopes[i].token == token && stack->scopes[i].kind == UT_SCOPE_BLOCK)
            return i;
    }
    return UT_SCOPE_NOT_FOUND;
}

static size_t find_innermost(const struct ut_scope_stack *stack, enum ut_scope_kind kind)
{
    for (size_t i = stack->count; i-- > 0;) {
        if (stack->scopes[i].kind == kind)
            return i;
    }
    return UT_SCOPE_NOT_FOUND;
}

size_t ut_scope_stack_find_explicit(struct ut_scope_stack *stack, uint64_t stack_pointer)
{
    const size_t found = find_innermost(stack, UT_SCOPE_EXPLICIT);
    const bool is_found = found != UT_SCOPE_NOT_FOUND;
    for (size_t i = stack->count; i > (is_found ? found : 0); i--) {
        struct ut_stack_entry *scope = &stack->scopes[i - 1];
        /* If this END has the stack pointer of the open BEGIN and not that of the abandoned one, it
         * belongs to the open BEGIN, and the other's END was skipped. */
        if (is_found && stack->scopes[found].stack_pointer == stack_pointer &&
            scope->ignored_stack_pointer != stack_pointer)
            scope->ends_to_ignore = 0;
        if (scope->ends_to_ignore) {
            scope->ends_to_ignore--;
            return UT_SCOPE_END_IGNORED;
        }
    }
    if (is_found || !stack->root.ends_to_ignore)
        return found;
    stack->root.ends_to_ignore--;
    return UT_SCOPE_END_IGNORED;
}

size_t ut_scope_stack_find_v0_1(struct ut_scope_stack *stack)
{
    if (!stack->dropped_v0_1)
        return find_innermost(stack, UT_SCOPE_V0_1);
    stack->dropped_v0_1--;
    return UT_SCOPE_END_IGNORED;
}

void ut_scope_stack_fini(struct ut_scope_stack *stack)
{
    free(stack->scopes);
}
