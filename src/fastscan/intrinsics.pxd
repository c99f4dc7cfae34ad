# What the hand-written C in c/ provides.

from libc.stdint cimport uint8_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef struct ByteClass:
        uint8_t ascii[16]
        uint8_t high

    ctypedef struct Probes:
        uint8_t low[3][16]
        uint8_t high[3][16]
        ptrdiff_t offsets[3]

    ctypedef struct Simd:
        const char* name
        ptrdiff_t (*find_probe)(const uint8_t*, ptrdiff_t, ptrdiff_t, const Probes*) noexcept nogil
        void (*mask_class)(const uint8_t*, ptrdiff_t, const ByteClass*, uint64_t*) noexcept nogil
        ptrdiff_t (*count_class)(const uint8_t*, ptrdiff_t, const ByteClass*) noexcept nogil

    uint8_t fired_buckets(const uint8_t* data, ptrdiff_t size, const Probes* probes)
    Simd choose_simd(const char* limit)


cdef extern from "bus_guard.h" nogil:
    void install_bus_guard()
    int guard_map(void* start, size_t size)
    bint unguard_map(int slot)


cdef extern from "platform.h" nogil:
    const int O_NOATIME
    enum:
        CHEAP_CLOCK
        MADV_HUGEPAGE

    int openat2_beneath(int root, const char* path, int flags)
    uint64_t load_relaxed(const uint64_t* place)
    void store_relaxed(uint64_t* place, uint64_t value)
    void* load_acquire(void** place)
    bint publish_once(void** place, void* value)
    int lowest_bit "__builtin_ctzll"(uint64_t word)
    int count_bits "__builtin_popcountll"(uint64_t word)
    void prefetch "__builtin_prefetch"(const void* address)
