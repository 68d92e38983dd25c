#include "print/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/file_name.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"

struct ut_print_file {
    struct ut_print_file *next;
    struct ut_bytes name; /* empty for standard output */
    unsigned users;
    bool is_shared, is_inherited;
    pthread_mutex_t lock;
    struct ut_document document;
};

/* Guards the list and `users`. Taken before a file's own lock. */
static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_print_file *files;
static bool is_forked;

static void lock_files(void)
{
    pthread_mutex_lock(&files_lock);
}

static void unlock_files(void)
{
    pthread_mutex_unlock(&files_lock);
}

/* Another thread may have been changing a document at the fork, so the child must not use any. */
static void forget_parents_files(void)
{
    for (struct ut_print_file *file = files; file; file = file->next) {
        if (!file->is_inherited && file->document.output)
            ut_output_forget(file->document.output);
        file->is_inherited = true;
        is_forked = true;
    }
    unlock_files();
}

static struct ut_print_file *find(struct ut_text name)
{
    struct ut_print_file *file = files;
    while (file && (file->is_inherited || !ut_text_equal(ut_bytes_text(&file->name), name)))
        file = file->next;
    return file;
}

static struct ut_print_file *out_of_memory(void)
{
    ut_log("cannot print events: out of memory");
    errno = ENOMEM;
    return NULL;
}

/* Takes over `name`, if it succeeds. */
static struct ut_print_file *create(enum ut_print_format format, const char *pattern,
                                    unsigned context, struct ut_bytes *name)
{
    struct ut_print_file *file = calloc(1, sizeof(*file));
    if (!file)
        return out_of_memory();
    struct ut_output *output = ut_output_open_with(
        pattern, context, UT_OUTPUT_SHOWS_FAILURE | (is_forked ? UT_OUTPUT_BESIDE : 0));
    if (!output) {
        free(file);
        return NULL;
    }
    pthread_mutex_init(&file->lock, NULL);
    ut_document_init(&file->document, format, output);
    file->is_shared = !pattern || !strstr(pattern, "%i");
    file->name = *name;
    *name = (struct ut_bytes){0};
    file->next = files;
    return files = file;
}

static void destroy(struct ut_print_file *file)
{
    struct ut_print_file **link = &files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    ut_document_finish(&file->document);
    pthread_mutex_destroy(&file->lock);
    ut_bytes_fini(&file->name);
    free(file);
}

static struct ut_print_file *find_or_create(enum ut_print_format format, const char *pattern,
                                            unsigned context, struct ut_bytes *name)
{
    struct ut_print_file *file = find(ut_bytes_text(name));
    if (file && file->document.format != format && file->users == 0) {
        destroy(file);
        file = NULL;
    }
    if (!file)
        return create(format, pattern, context, name);
    if (file->document.format != format)
        ut_log("%s is being written in another format, which it keeps",
               pattern ? name->data : "standard output");
    return file;
}

struct ut_print_file *ut_print_file_acquire(enum ut_print_format format, const char *pattern,
                                            unsigned context)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_PRINT,
                                              .before_fork = lock_files,
                                              .after_fork_in_parent = unlock_files,
                                              .after_fork_in_child = forget_parents_files,
                                              .finish_exit = ut_print_finish_all};
    ut_lifecycle_register(&hooks);

    struct ut_bytes name = {0};
    if (pattern)
        ut_file_name_expand(&name, pattern, context);
    lock_files();
    struct ut_print_file *file =
        name.failed ? out_of_memory() : find_or_create(format, pattern, context, &name);
    if (file)
        file->users++;
    unlock_files();
    ut_bytes_fini(&name);
    return file;
}

static struct ut_print_file *find_idle(void)
{
    struct ut_print_file *file = files;
    while (file && (file->users || file->is_inherited))
        file = file->next;
    return file;
}

void ut_print_file_release(struct ut_print_file *file)
{
    lock_files();
    struct ut_print_file *unwanted = file->is_shared ? find_idle() : file;
    if (--file->users == 0 && !file->is_inherited && unwanted)
        destroy(unwanted);
    unlock_files();
}

void ut_print_close_unused(void)
{
    lock_files();
    for (struct ut_print_file *file; (file = find_idle());)
        destroy(file);
    unlock_files();
}

struct ut_document *ut_print_file_lock(struct ut_print_file *file)
{
    if (file->is_inherited)
        return NULL;
    pthread_mutex_lock(&file->lock);
    return &file->document;
}

void ut_print_file_unlock(struct ut_print_file *file)
{
    pthread_mutex_unlock(&file->lock);
}

void ut_print_finish_all(void)
{
    UT_KEEP_ERRNO;
    lock_files();
    for (struct ut_print_file *file = files; file; file = file->next) {
        struct ut_document *document = ut_print_file_lock(file);
        if (document) {
            ut_document_finish(document);
            ut_print_file_unlock(file);
        }
    }
    unlock_files();
}
