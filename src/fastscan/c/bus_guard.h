/* Survives a file being truncated under a memory map.
 *
 * The handler lays zero pages over the whole map and marks it, so the interrupted scan runs on to its end and then
 * learns that its result is void. Nothing is jumped out of, so the scan may allocate and call PCRE2.
 */
#ifndef FILELENS_BUS_GUARD_H
#define FILELENS_BUS_GUARD_H

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>

#define GUARDED_MAPS 256

static struct {
    char *start;
    size_t size;
    int taken, faulted;
} guarded[GUARDED_MAPS];

static struct sigaction displaced_handler;

static void on_bus_error(int number, siginfo_t *info, void *context) {
    char *address = info->si_addr;
    (void)context;
    for (int slot = 0; slot < GUARDED_MAPS; slot++) {
        char *start = __atomic_load_n(&guarded[slot].start, __ATOMIC_ACQUIRE);
        size_t size = __atomic_load_n(&guarded[slot].size, __ATOMIC_RELAXED);
        if (start && address >= start && address < start + size &&
            mmap(start, size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
            __atomic_store_n(&guarded[slot].faulted, 1, __ATOMIC_RELAXED);
            return;
        }
    }
    /* Someone else's fault. Their handler gets it once only, because it may hand it straight back. */
    sigaction(number, &displaced_handler, NULL);
    displaced_handler = (struct sigaction){.sa_handler = SIG_DFL};
    raise(number);
}

/* Called with the GIL before each scan, since faulthandler and others may have replaced the handler. */
static inline void install_bus_guard(void) {
    struct sigaction current, ours = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGBUS, NULL, &current) == 0 && current.sa_sigaction != on_bus_error)
        sigaction(SIGBUS, &ours, &displaced_handler);
}

/* Returns a slot, or -1 when all are taken. */
static inline int guard_map(void *start, size_t size) {
    for (int slot = 0; slot < GUARDED_MAPS; slot++) {
        if (!__atomic_exchange_n(&guarded[slot].taken, 1, __ATOMIC_ACQUIRE)) {
            __atomic_store_n(&guarded[slot].size, size, __ATOMIC_RELAXED);
            __atomic_store_n(&guarded[slot].start, start, __ATOMIC_SEQ_CST);
            return slot;
        }
    }
    return -1;
}

/* Frees the slot, and says whether the map faulted. */
static inline int unguard_map(int slot) {
    __atomic_store_n(&guarded[slot].start, NULL, __ATOMIC_SEQ_CST);
    int faulted = __atomic_exchange_n(&guarded[slot].faulted, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&guarded[slot].taken, 0, __ATOMIC_RELEASE);
    return faulted;
}

#endif
