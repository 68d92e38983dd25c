#include "capture/scope_stack.h"

#include <stdlib.h>

#include "base/bytes.h"

enum {
    MAX_DEPTH = 4096,
    EXPLICIT_SCOPES_TO_GIVE_UP = 1024,
    /* One function's stack pointer varies by up to this much, with the arguments that it passes. */
    STACK_POINTER_SLACK = 512,
    /* A stack pointer that is further above a variable may be on a fiber's or a signal handler's
     * stack, which the program has placed inside the thread's own. */
    MAX_UNWOUND_BYTES = 4096,
};

size_t ut_scope_stack_count_live(const struct ut_scope_stack *stack,
                                 const struct ut_open_scope *next)
{
    size_t live = stack->count;
    /* Where a program skips its END calls, the stack would fill up and stay full. */
    if (UT_UNLIKELY(live == MAX_DEPTH)) {
        while (live > MAX_DEPTH - EXPLICIT_SCOPES_TO_GIVE_UP &&
               stack->scopes[live - 1].kind == UT_SCOPE_EXPLICIT)
            live--;
    }
    if (!next->variable)
        return live;

    /* A scope has been skipped if its variable is gone, and those inside it have gone with it. */
    bool are_below = true; /* this scope and all inside it are below the stack pointer */
    for (size_t i = live; i > 0; i--) {
        const struct ut_open_scope *scope = &stack->scopes[i - 1];
        are_below &=
            scope->stack_pointer < next->stack_pointer && scope->variable <= next->stack_pointer;
        if (scope->stack_pointer > next->stack_pointer + STACK_POINTER_SLACK ||
            (!scope->variable && !are_below))
            break;
        const bool is_unwound = are_below && scope->variable &&
                                next->stack_pointer - scope->variable < MAX_UNWOUND_BYTES;
        /* The scopes after it might be live ones, unless this same macro is being run again. */
        const bool is_overwritten =
            scope->variable == next->variable && (i == live || scope->site == next->site);
        if (is_unwound || is_overwritten)
            live = i - 1;
    }
    return live;
}

static void owe_ends(struct ut_open_scope *scope, uint32_t count, uint64_t stack_pointer)
{
    scope->owed_ends += count;
    scope->owed_stack_pointer = stack_pointer;
}

bool ut_scope_stack_reserve(struct ut_scope_stack *stack, const struct ut_open_scope *next)
{
    if (UT_LIKELY(stack->count < MAX_DEPTH && !stack->dropped_release_1 &&
                  UT_ARRAY_RESERVE(stack->scopes, stack->capacity, stack->count + 1)))
        return true;
    if (next->kind == UT_SCOPE_EXPLICIT)
        owe_ends(ut_scope_stack_top(stack), 1, next->stack_pointer);
    stack->dropped_release_1 += next->kind == UT_SCOPE_RELEASE_1;
    return false;
}

void ut_scope_stack_pop(struct ut_scope_stack *stack, bool is_abandoned)
{
    const struct ut_open_scope *popped = &stack->scopes[--stack->count];
    if (is_abandoned && popped->kind == UT_SCOPE_EXPLICIT)
        owe_ends(ut_scope_stack_top(stack), 1, popped->stack_pointer);
    if (popped->owed_ends)
        owe_ends(ut_scope_stack_top(stack), popped->owed_ends, popped->owed_stack_pointer);
    stack->dropped_release_1 = 0;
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
        struct ut_open_scope *scope = &stack->scopes[i - 1];
        /* The END of an abandoned scope may have been skipped for good. That is so if this END
         * comes from the frame that began the open scope, and the abandoned one began elsewhere. */
        if (is_found && stack->scopes[found].stack_pointer == stack_pointer &&
            scope->owed_stack_pointer != stack_pointer)
            scope->owed_ends = 0;
        if (scope->owed_ends) {
            scope->owed_ends--;
            return UT_SCOPE_ABSORBED;
        }
    }
    if (is_found || !stack->root.owed_ends)
        return found;
    stack->root.owed_ends--;
    return UT_SCOPE_ABSORBED;
}

size_t ut_scope_stack_find_release_1(struct ut_scope_stack *stack)
{
    if (!stack->dropped_release_1)
        return find_innermost(stack, UT_SCOPE_RELEASE_1);
    stack->dropped_release_1--;
    return UT_SCOPE_ABSORBED;
}

void ut_scope_stack_fini(struct ut_scope_stack *stack)
{
    free(stack->scopes);
}
