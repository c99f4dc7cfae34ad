/* The vector loops, written once. simd.h includes this for each instruction set, with its macros defined. */

typedef uint8_t NAMED(Vector) __attribute__((vector_size(WIDTH)));
#define Vector NAMED(Vector)

TARGET static inline Vector NAMED(load)(const uint8_t *data) {
    Vector vector;
    memcpy(&vector, data, WIDTH);
    return vector;
}

TARGET static inline Vector NAMED(buckets)(const uint8_t *data, Vector low, Vector high) {
    Vector bytes = NAMED(load)(data);
    return (Vector)LOOKUP(low, bytes & 15) & (Vector)LOOKUP(high, bytes >> 4);
}

TARGET static ptrdiff_t NAMED(find_probe)(const uint8_t *data, ptrdiff_t count, ptrdiff_t size, const Probes *probes) {
    const ptrdiff_t second = probes->offsets[1], third = probes->offsets[2];
    const ptrdiff_t whole = (count < size - third ? count : size - third) - WIDTH;
    Vector low[3], high[3];
    ptrdiff_t at = 0;
    for (int n = 0; n < 3; n++) low[n] = (Vector)TABLE(probes->low[n]), high[n] = (Vector)TABLE(probes->high[n]);
    for (; at <= whole; at += WIDTH) {
        Vector fired = NAMED(buckets)(data + at, low[0], high[0]) & NAMED(buckets)(data + at + second, low[1], high[1]) &
                       NAMED(buckets)(data + at + third, low[2], high[2]);
        uint32_t quiet = TOP_BITS(fired == 0);
        if (quiet != (uint32_t)((1ull << WIDTH) - 1)) return at + __builtin_ctz(~quiet);
    }
    return at + find_probe_plain(data + at, count - at, size - at, probes);
}

TARGET static inline uint64_t NAMED(members)(const uint8_t *data, Vector ascii, uint8_t high) {
    static const uint8_t row_bits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t outside = 0;
    for (int part = 0; part < 64; part += WIDTH) {
        Vector bytes = NAMED(load)(data + part);
        Vector found = ((Vector)LOOKUP(ascii, bytes & 15) & (Vector)LOOKUP(TABLE(row_bits), bytes >> 4)) | (bytes & high);
        outside |= (uint64_t)TOP_BITS(found == 0) << part;
    }
    return ~outside;
}

/* The last word of a text whose size is no multiple of 64. */
TARGET static inline uint64_t NAMED(last_members)(const uint8_t *data, ptrdiff_t size, Vector ascii, uint8_t high) {
    uint8_t padded[64] = {0};
    ptrdiff_t rest = size % 64;
    if (size > 64) return NAMED(members)(data + size - 64, ascii, high) >> (64 - rest);
    memcpy(padded, data, rest);
    return NAMED(members)(padded, ascii, high) & ((1ull << rest) - 1);
}

TARGET static void NAMED(mask_class)(const uint8_t *data, ptrdiff_t size, const ByteClass *members, uint64_t *words) {
    const Vector ascii = (Vector)TABLE(members->ascii);
    const uint8_t high = members->high;
    for (ptrdiff_t at = 0; at + 64 <= size; at += 64) *words++ = NAMED(members)(data + at, ascii, high);
    if (size % 64) *words = NAMED(last_members)(data, size, ascii, high);
}

TARGET static ptrdiff_t NAMED(count_class)(const uint8_t *data, ptrdiff_t size, const ByteClass *members) {
    const Vector ascii = (Vector)TABLE(members->ascii);
    const uint8_t high = members->high;
    ptrdiff_t count = size % 64 ? __builtin_popcountll(NAMED(last_members)(data, size, ascii, high)) : 0;
    for (ptrdiff_t at = 0; at + 64 <= size; at += 64) count += __builtin_popcountll(NAMED(members)(data + at, ascii, high));
    return count;
}

#undef Vector
#undef NAMED
#undef TARGET
#undef WIDTH
#undef TABLE
#undef LOOKUP
#undef TOP_BITS
