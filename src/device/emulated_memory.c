#include "device/emulated_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct block {
    struct block *next;
    enum memory_kind kind;
    char *start;
    size_t bytes;
};

struct lent_range {
    struct lent_range *next;
    struct range range;
    enum loan loan;
};

static void protect(struct block *block, bool exposed)
{
    if (block->kind == MEMORY_DEVICE &&
        mprotect(block->start, block->bytes, exposed ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        fail("emulated device: cannot protect its memory: %s", strerror(errno));
}

void *emulated_memory_allocate(struct emulated_memory *memory, enum memory_kind kind, size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        fail("emulated device: cannot allocate %zu bytes: %s", bytes, strerror(errno));
    memset(start, 0xff, bytes);

    struct block *block = allocate(1, sizeof *block);
    *block = (struct block){memory->blocks, kind, start, bytes};
    memory->blocks = block;
    memory->bytes_on_card += kind == MEMORY_PINNED ? 0.0 : (double)bytes;
    protect(block, false);
    return start;
}

void emulated_memory_release(struct emulated_memory *memory, enum memory_kind kind, void *start)
{
    struct block **link = &memory->blocks;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    struct block *block = *link;
    if (!block || block->kind != kind)
        fail("emulated device: released memory that it did not allocate, or as another kind");
    emulated_memory_check(memory, (struct footprint){.writes = {start, block->bytes}});
    if (munmap(start, block->bytes) != 0)
        fail("emulated device: cannot release memory: %s", strerror(errno));
    memory->bytes_on_card -= kind == MEMORY_PINNED ? 0.0 : (double)block->bytes;
    *link = block->next;
    free(block);
}

void emulated_memory_expose(struct emulated_memory *memory, bool exposed)
{
    for (struct block *block = memory->blocks; block; block = block->next)
        protect(block, exposed);
}

bool emulated_memory_holds(const struct emulated_memory *memory, enum memory_kind kind,
                           struct range range)
{
    uintptr_t start = (uintptr_t)range.start;
    for (const struct block *block = memory->blocks; block; block = block->next)
        if (block->kind == kind && start >= (uintptr_t)block->start &&
            start + range.bytes <= (uintptr_t)block->start + block->bytes)
            return true;
    return false;
}

void emulated_memory_lend(struct emulated_memory *memory, struct range range, enum loan loan)
{
    if (loan != LOAN_ENDED) {
        if (emulated_memory_holds(memory, MEMORY_DEVICE, range))
            fail("emulated device: device memory was given to MPI");
        struct lent_range *lent = allocate(1, sizeof *lent);
        *lent = (struct lent_range){memory->loans, range, loan};
        memory->loans = lent;
        return;
    }
    struct lent_range **link = &memory->loans;
    while (*link && (*link)->range.start != range.start)
        link = &(*link)->next;
    struct lent_range *lent = *link;
    if (!lent)
        fail("emulated device: MPI returned a buffer that it did not have");
    *link = lent->next;
    free(lent);
}

static bool overlap(struct range a, struct range b)
{
    return a.bytes && b.bytes && (uintptr_t)a.start < (uintptr_t)b.start + b.bytes &&
           (uintptr_t)b.start < (uintptr_t)a.start + a.bytes;
}

void emulated_memory_check(const struct emulated_memory *memory, struct footprint work)
{
    for (const struct lent_range *lent = memory->loans; lent; lent = lent->next)
        if (overlap(lent->range, work.writes) ||
            (lent->loan == LOAN_FOR_WRITING && overlap(lent->range, work.reads)))
            fail("emulated device: queued work touches a buffer that MPI is %s; a wait is missing",
                 lent->loan == LOAN_FOR_WRITING ? "receiving into" : "sending");
}
