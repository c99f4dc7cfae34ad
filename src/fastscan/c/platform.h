/* Names for what differs between systems, and for compiler intrinsics. */
#ifndef FILELENS_PLATFORM_H
#define FILELENS_PLATFORM_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
/* Spelled out, as <linux/openat2.h> is newer than the oldest systems that wheels are built on. */
#define OPENAT2 437
#define NO_SYMLINKS_BENEATH (0x04 | 0x08)
#define openat2_beneath(root, path, flags) \
    (int)syscall(OPENAT2, root, path, (uint64_t[3]){(uint64_t)(flags), 0, NO_SYMLINKS_BENEATH}, 3 * sizeof(uint64_t))
#define CHEAP_CLOCK CLOCK_MONOTONIC_COARSE
#else
#define openat2_beneath(root, path, flags) (errno = ENOSYS, -1)
#define CHEAP_CLOCK CLOCK_MONOTONIC
#define MADV_HUGEPAGE MADV_NORMAL
#endif

#ifndef O_NOATIME
#define O_NOATIME 0
#endif

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define load_relaxed(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define publish_once(place, value) __sync_bool_compare_and_swap(place, NULL, value)

#endif
