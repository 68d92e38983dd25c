/* Switches tracepoints on and off, by words from the environment or from code. */
#include <pthread.h>
#include <stdlib.h>

#include <utrace/tracepoint.h>

#include "base/bytes.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/words.h"

/* The bits that a list of words turns on and off. */
struct change {
    uint64_t on, off;
    bool help, unknown;
};

/* Returns 0 for a name that is unknown. */
static uint64_t bits_of(const struct u_trace_toggles *toggles, struct ut_text name)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < toggles->count; i++) {
        if (ut_text_equal(name, UT_TEXT("all")) ||
            ut_text_equal(name, ut_text_of(toggles->names[i])))
            bits |= UINT64_C(1) << i;
    }
    return bits;
}

static void say_unknown(const struct u_trace_toggles *toggles, struct ut_text word)
{
    struct ut_bytes valid = {0};
    ut_bytes_printf(&valid, "all, help");
    for (uint32_t i = 0; i < toggles->count; i++)
        ut_bytes_printf(&valid, ", %s", toggles->names[i]);
    ut_log("%s: unknown toggle '%.*s'; valid: %s", toggles->variable, (int)UT_MIN(word.size, 200),
           word.data, valid.failed ? "see 'help'" : valid.data);
    ut_bytes_fini(&valid);
}

static void say_help(const struct u_trace_toggles *toggles)
{
    ut_log("%s takes NAME or +NAME (on), -NAME (off) and all, in order. Its toggles and defaults:",
           toggles->variable);
    for (uint32_t i = 0; i < toggles->count; i++)
        ut_log("  %-32s %s", toggles->names[i], toggles->defaults >> i & 1 ? "on" : "off");
}

static void add_word(const struct u_trace_toggles *toggles, struct ut_text word,
                     struct change *change)
{
    struct ut_text name = word;
    const bool off = !ut_take_toggle_sign(&name);
    const uint64_t bits = bits_of(toggles, name);
    change->on = off ? change->on & ~bits : change->on | bits;
    change->off |= off ? bits : 0;
    if (ut_text_equal(name, UT_TEXT("help"))) {
        change->help = true;
    } else if (!bits) {
        change->unknown = true;
        say_unknown(toggles, word);
    }
}

static struct change parse(const struct u_trace_toggles *toggles, const char *words)
{
    struct change change = {0};
    for (struct ut_text word; ut_next_word(&words, UT_WORD_SEPARATORS, &word);)
        add_word(toggles, word, &change);
    if (change.help)
        say_help(toggles);
    return change;
}

static uint64_t changed(uint64_t bits, struct change change)
{
    return (bits & ~change.off) | change.on;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A set that another thread was configuring is still marked as unconfigured, so the child redoes
 * it. */
static void reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void u_trace_toggles_configure(struct u_trace_toggles *toggles)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_GPU,
                                              .after_fork_in_child = reset_lock};
    /* Pairs with the release below: whoever returns from here sees the variable applied. */
    if (__atomic_load_n(&toggles->configured, __ATOMIC_ACQUIRE))
        return;

    UT_KEEP_ERRNO;
    ut_lifecycle_register(&hooks);
    pthread_mutex_lock(&lock);
    if (!toggles->configured) {
        const struct change change = parse(toggles, secure_getenv(toggles->variable));
        __atomic_store_n(toggles->enabled, changed(toggles->defaults, change), __ATOMIC_RELAXED);
        __atomic_store_n(&toggles->configured, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
}

bool u_trace_toggles_set(struct u_trace_toggles *toggles, const char *words)
{
    UT_KEEP_ERRNO;
    u_trace_toggles_configure(toggles);
    const struct change change = parse(toggles, words);

    /* In one step, so that a toggle which stays on is never seen off. Relaxed: it guards no data.
     */
    uint64_t before = __atomic_load_n(toggles->enabled, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(toggles->enabled, &before, changed(before, change), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return !change.unknown;
}
