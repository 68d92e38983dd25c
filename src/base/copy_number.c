/* A static copy exports no symbol, so copies find each other through an ELF note, which the dynamic
 * linker can list. The note holds the distance to its copy's number. Its layout must never change,
 * since other releases read it. */
#include "base/copy_number.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

#define NOTE_NAME "utrace"

struct note {
    ElfW(Nhdr) header;
    char name[8];
    int32_t distance;
};

/* A set with one bit, this copy's number; empty until it is loaded. */
__attribute__((used)) uint64_t ut_copy_bit;

__asm__(".pushsection .note.utrace, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n" /* the sizes of the name and the distance, and the note's type */
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long ut_copy_bit - .\n"
        ".popsection");

static void read_notes(const char *at, size_t size, uint64_t *taken)
{
    for (const char *end = at + size; end - at >= (ptrdiff_t)sizeof(struct note);) {
        const struct note *note = (const void *)at;
        if (note->header.n_type == 1 && note->header.n_namesz == sizeof(NOTE_NAME) &&
            memcmp(note->name, NOTE_NAME, sizeof(NOTE_NAME)) == 0)
            *taken |=
                *(const uint64_t *)(const void *)((const char *)&note->distance + note->distance);
        at += sizeof(note->header) + UT_ALIGN((size_t)note->header.n_namesz, 4) +
              UT_ALIGN((size_t)note->header.n_descsz, 4);
    }
}

static int read_object(struct dl_phdr_info *object, size_t size, void *taken)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE && segment->p_align == 4)
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            read_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                       taken);
    }
    return 0;
}

/* The dynamic linker runs one constructor at a time, so two copies never choose at once. */
__attribute__((constructor(101))) static void choose_number(void)
{
    uint64_t taken = 0;
    dl_iterate_phdr(read_object, &taken);
    unsigned number = 0;
    while (number < UT_UNNUMBERED_COPY - 1 && (taken >> number & 1))
        number++;
    ut_copy_bit = UINT64_C(1) << number;
}

uint32_t ut_copy_number(void)
{
    return ut_copy_bit ? (uint32_t)__builtin_ctzll(ut_copy_bit) : 0;
}
