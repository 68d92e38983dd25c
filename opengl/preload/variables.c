#include "preload/variables.h"

#include <link.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/keep_errno.h"
#include "find_command.h"
#include "preload/symbols.h"

#define SYMBOL_OF(relocation) ((relocation)->r_info >> (sizeof(void *) == 8 ? 32 : 8))

/* The tables give every place as a number. NOLINTBEGIN(performance-no-int-to-ptr) */

/* A word in which an object keeps a variable's address. */
struct reference {
    void **word;
    const char *name;
    bool is_read_only;
};

struct search {
    struct ut_loaded_object ours;
    size_t to_skip;
    struct reference found;
};

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *object, unsigned type)
{
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    }
    return NULL;
}

/* Returns 0 if the dynamic section has no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, long tag)
{
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC);
    const ElfW(Dyn) *entry = segment ? (void *)(object->dlpi_addr + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The linker adds the object's address to some entries, on some architectures. */
static const char *dynamic_table(const struct dl_phdr_info *object, long tag)
{
    const uintptr_t address = dynamic_value(object, tag);
    return (const char *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static bool is_read_only(const struct dl_phdr_info *object, uintptr_t address)
{
    const ElfW(Phdr) *segment = find_segment(object, PT_GNU_RELRO);
    const uintptr_t start = segment ? object->dlpi_addr + segment->p_vaddr : 0;
    return segment && address >= page_of(start) && address < page_of(start + segment->p_memsz);
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    /* Both kinds of relocation start alike. The relative ones come first, and have no symbol. */
    const bool has_addends = dynamic_value(object, DT_RELASZ);
    const size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const size_t first = step * dynamic_value(object, has_addends ? DT_RELACOUNT : DT_RELCOUNT);
    const size_t end = dynamic_value(object, has_addends ? DT_RELASZ : DT_RELSZ);
    const char *relocations = dynamic_table(object, has_addends ? DT_RELA : DT_REL);
    const char *names = dynamic_table(object, DT_STRTAB);
    const ElfW(Sym) *symbols = (const void *)dynamic_table(object, DT_SYMTAB);

    for (size_t at = first; at < end; at += step) {
        const ElfW(Rel) *relocation = (const void *)(relocations + at);
        const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(relocation)];
        if (ELF32_ST_TYPE(symbol->st_info) != STT_OBJECT ||
            ut_gl_find_command(names + symbol->st_name) == UT_GL_COMMAND_COUNT)
            continue;
        const uintptr_t *word = (const void *)(object->dlpi_addr + relocation->r_offset);
        if (*word >= search->ours.start && *word < search->ours.end && search->to_skip-- == 0) {
            search->found = (struct reference){(void **)word, names + symbol->st_name,
                                               is_read_only(object, (uintptr_t)word)};
            return 1;
        }
    }
    return 0;
}

/* The page stays writable, since another thread may be rebinding a word beside this one. */
static bool rebind(const struct reference *reference)
{
    void *global = ut_gl_find_global(reference->name);
    void *local = global && ut_gl_was_loaded_at_start(global)
                      ? NULL
                      : ut_gl_find_local(reference->word, reference->name);
    if (!local && !global)
        return false;
    void *page = (void *)page_of((uintptr_t)reference->word);
    if (reference->is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *reference->word = local ? local : global;
    return true;
}

/* NOLINTEND(performance-no-int-to-ptr) */

static int count_loads(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(unsigned *)count = (unsigned)object->dlpi_adds;
    return 1;
}

/* A lookup takes the linker's locks in another order than a search does, so they take turns. */
__attribute__((constructor)) void ut_gl_rebind_variables(void)
{
    static atomic_uint loads_seen;
    unsigned loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_seen)
        return;
    UT_KEEP_ERRNO;
    struct search search = {0};
    ut_gl_object_at((const void *)rebind, &search.ours);
    for (size_t failures = 0; dl_iterate_phdr(search_object, &search); search.to_skip = failures)
        failures += !rebind(&search.found);
    loads_seen = loads;
}
