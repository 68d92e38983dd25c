#include "vulkan/description.h"

#include <string.h>

/* Leaves room for what follows the names. */
#define MAX_NAMES_SIZE 120

static void add_text(struct ut_vk_description *description, const char *text)
{
    const size_t size = strnlen(text, sizeof(description->text) - 1 - description->size);
    memcpy(description->text + description->size, text, size);
    description->size += size;
    description->text[description->size] = '\0';
}

static void add_name(struct ut_vk_description *description, const struct ut_vk_commands *commands)
{
    pthread_mutex_lock(&commands->device->lock);
    add_text(description, commands->name);
    pthread_mutex_unlock(&commands->device->lock);
}

static void add_names(struct ut_vk_description *description, const struct ut_vk_step *step,
                      const struct ut_vk_step *end)
{
    for (; step < end && description->size < MAX_NAMES_SIZE; step++) {
        if (step->commands) {
            add_text(description, description->size ? ", " : "");
            add_name(description, step->commands);
        }
    }
    add_text(description, step < end ? ", ..." : "");
}

/* Finds another batch whose semaphore wait may hold this one back. An earlier batch does if it has
 * no work of its own to be blamed, and a later one may because Mesa's drivers merge batches. */
static const struct ut_vk_batch *find_other_waiter(const struct ut_vk_plan *plan,
                                                   const struct ut_vk_batch *batch)
{
    for (size_t i = 0; i < plan->batch_count; i++) {
        const struct ut_vk_batch *other = &plan->batches[i];
        if (other->waits && (other > batch || other->input_count == 0))
            return other;
    }
    return NULL;
}

static void add_wait(struct ut_vk_description *description, const struct ut_vk_plan *plan,
                     const struct ut_vk_batch *batch)
{
    const struct ut_vk_batch *waiter = batch->waits ? batch : find_other_waiter(plan, batch);
    if (waiter == batch) {
        add_text(description, ", behind a semaphore wait");
    } else if (waiter && waiter->input_count && plan->input[waiter->first_input].commands) {
        add_text(description, ", in one submit with ");
        add_name(description, plan->input[waiter->first_input].commands);
        add_text(description, ", which is behind a semaphore wait");
    } else if (waiter) {
        add_text(description, ", in one submit with a semaphore wait");
    }
}

void ut_vk_describe(struct ut_vk_description *description, const struct ut_vk_plan *plan,
                    const struct ut_vk_batch *batch, size_t first, size_t end)
{
    description->size = 0;
    add_names(description, plan->input + first, plan->input + end);
    if (description->size == 0)
        add_text(description, first == end ? "none" : "none that is traced");
    add_wait(description, plan, batch);
}
