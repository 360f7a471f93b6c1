#include "device/emulated_memory.h"

#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct allocation {
    struct allocation *next;
    enum memory_kind kind;
    char *start;
    size_t bytes;
    int descriptor; /* of this rank's own MEMORY_SHARED; else -1 */
    bool own, adopted;
    int loans;
};

struct lent_range {
    struct lent_range *next;
    struct range range;
    enum loan loan;
};

bool emulated_memory_takes_card(enum memory_kind kind)
{
    return memory_is_on_card(kind) || kind == MEMORY_MANAGED;
}

static double bytes_on_card(const struct allocation *block)
{
    return block->own && emulated_memory_takes_card(block->kind) ? (double)block->bytes : 0.0;
}

/* The real MPI underneath is the host, so it has to be able to touch what it is lent. */
static void protect(struct allocation *block, bool exposed)
{
    const int access = exposed || block->loans ? PROT_READ | PROT_WRITE : PROT_NONE;
    if (memory_is_on_card(block->kind) && mprotect(block->start, block->bytes, access) != 0)
        fail("emulated device: cannot protect its memory: %s", strerror(errno));
}

static void *add_block(struct emulated_memory *memory, struct allocation model, int descriptor)
{
    model.start = mmap(NULL, model.bytes, PROT_READ | PROT_WRITE,
                       descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, descriptor, 0);
    if (model.start == MAP_FAILED)
        fail("emulated device: cannot allocate %zu bytes: %s", model.bytes, strerror(errno));
    if (model.own)
        memset(model.start, 0xff, model.bytes);

    struct allocation *block = allocate(1, sizeof *block);
    *block = model;
    block->next = memory->blocks;
    block->descriptor = model.own ? descriptor : -1;
    memory->blocks = block;
    memory->bytes_on_card += bytes_on_card(block);
    protect(block, false);
    return block->start;
}

static struct allocation *block_of(const struct emulated_memory *memory, struct range range)
{
    const uintptr_t start = (uintptr_t)range.start;
    for (struct allocation *block = memory->blocks; block; block = block->next)
        if (start >= (uintptr_t)block->start &&
            start + range.bytes <= (uintptr_t)block->start + block->bytes)
            return block;
    return NULL;
}

void *emulated_memory_allocate(struct emulated_memory *memory, enum memory_kind kind, size_t bytes)
{
    int descriptor = -1;
    if (kind == MEMORY_SHARED) {
        descriptor = memfd_create("halocline", MFD_CLOEXEC);
        if (descriptor < 0 || ftruncate(descriptor, (off_t)bytes) != 0)
            fail("emulated device: cannot make shared memory: %s", strerror(errno));
    }
    return add_block(memory, (struct allocation){.kind = kind, .bytes = bytes, .own = true},
                     descriptor);
}

void emulated_memory_adopt(struct emulated_memory *memory, void *start, size_t bytes)
{
    if (block_of(memory, (struct range){start, 1}))
        fail("emulated device: memory was locked twice");
    struct allocation *block = allocate(1, sizeof *block);
    *block = (struct allocation){memory->blocks, MEMORY_REGISTERED, start,
                                 bytes,          .descriptor = -1,  .adopted = true};
    memory->blocks = block;
}

struct emulated_handle emulated_memory_share(const struct emulated_memory *memory, void *start)
{
    const struct allocation *block = block_of(memory, (struct range){start, 1});
    if (!block || block->start != start || block->descriptor < 0)
        fail("emulated device: shared memory that was not allocated for it");
    return (struct emulated_handle){
        .process = getpid(), .descriptor = block->descriptor, .bytes = block->bytes};
}

void *emulated_memory_open(struct emulated_memory *memory, struct emulated_handle handle,
                           struct error *error)
{
    if (handle.process == getpid())
        fail("emulated device: a rank opened its own shared memory");
    const struct label path = label_format("/proc/%d/fd/%d", handle.process, handle.descriptor);
    const int descriptor = open(path.chars, O_RDWR | O_CLOEXEC);
    if (descriptor < 0) {
        error_write(error, "cannot open %s: %s", path.chars, strerror(errno));
        return NULL;
    }
    void *start = add_block(
        memory, (struct allocation){.kind = MEMORY_SHARED, .bytes = handle.bytes}, descriptor);
    (void)close(descriptor); /* nothing was written through it */
    return start;
}

void emulated_memory_release(struct emulated_memory *memory, enum memory_kind kind, void *start)
{
    struct allocation **link = &memory->blocks;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    struct allocation *block = *link;
    if (!block || block->kind != kind)
        fail("emulated device: released memory that it did not allocate, or as another kind");
    emulated_memory_check(memory, (struct footprint){.writes = {start, block->bytes}});
    /* Truncating shared memory kills any rank that still reads it, which exposes that fault. */
    if ((!block->adopted && munmap(start, block->bytes) != 0) ||
        (block->descriptor >= 0 &&
         (ftruncate(block->descriptor, 0) != 0 || close(block->descriptor) != 0)))
        fail("emulated device: cannot release memory: %s", strerror(errno));
    memory->bytes_on_card -= bytes_on_card(block);
    *link = block->next;
    free(block);
}

static bool is_guarded(const struct allocation *block)
{
    return memory_is_on_card(block->kind) && !block->loans;
}

/* Blocks that were made one after the other usually touch, and then take one system call. */
void emulated_memory_expose(struct emulated_memory *memory, bool exposed)
{
    memory->exposures += exposed ? 1 : -1;
    if (memory->exposures != exposed)
        return;
    const int64_t page = sysconf(_SC_PAGESIZE);
    for (const struct allocation *block = memory->blocks; block; block = block->next) {
        if (!is_guarded(block))
            continue;
        struct allocation run = *block;
        while (block->next && is_guarded(block->next) &&
               block->next->start == run.start + round_up((int64_t)run.bytes, page)) {
            block = block->next;
            run.bytes = (size_t)(block->start - run.start) + block->bytes;
        }
        protect(&run, exposed);
    }
}

enum memory_kind emulated_memory_kind(const struct emulated_memory *memory, struct range range)
{
    const struct allocation *block = block_of(memory, range);
    return block ? block->kind : MEMORY_KINDS;
}

bool emulated_memory_is_mapped(const struct emulated_memory *memory, const void *start)
{
    const struct allocation *block = block_of(memory, (struct range){start, 1});
    return block && (block->kind == MEMORY_MAPPED || block->adopted);
}

void emulated_memory_lend(struct emulated_memory *memory, struct range range, enum loan loan)
{
    struct allocation *block = block_of(memory, range);
    if (block) {
        block->loans += loan == LOAN_ENDED ? -1 : 1;
        protect(block, false);
    }
    if (loan != LOAN_ENDED) {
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
