/* The three vector loops that the kernel is built on, for AVX2, SSSE3, NEON and plain C, chosen at run time. */
#ifndef FILELENS_SIMD_H
#define FILELENS_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A set of bytes. Bit H of ascii[L] allows the byte 16 * H + L; `high` is 0x80 to allow all above 127, or 0. */
typedef struct {
    uint8_t ascii[16];
    uint8_t high;
} ByteClass;

/* Eight buckets of needles, one a bit, told apart by both nibbles of the bytes at three offsets. */
typedef struct {
    uint8_t low[3][16], high[3][16];
    ptrdiff_t offsets[3];
} Probes;

typedef struct {
    const char *name;
    /* The first of `count` positions at which a bucket fires, or `count`. `size` bytes can be read. */
    ptrdiff_t (*find_probe)(const uint8_t *data, ptrdiff_t count, ptrdiff_t size, const Probes *probes);
    /* A bit for each byte, set for members, in whole words padded with zeros. */
    void (*mask_class)(const uint8_t *data, ptrdiff_t size, const ByteClass *members, uint64_t *words);
    ptrdiff_t (*count_class)(const uint8_t *data, ptrdiff_t size, const ByteClass *members);
} Simd;

/* A probe that falls past the end rules nothing out. */
static inline uint8_t fired_buckets(const uint8_t *data, ptrdiff_t size, const Probes *probes) {
    uint8_t buckets = 0xFF;
    for (int n = 0; n < 3 && probes->offsets[n] < size; n++) {
        uint8_t byte = data[probes->offsets[n]];
        buckets &= probes->low[n][byte & 15] & probes->high[n][byte >> 4];
    }
    return buckets;
}

static inline uint64_t is_member(uint8_t byte, const ByteClass *members) {
    return byte < 128 ? members->ascii[byte & 15] >> (byte >> 4) & 1 : members->high >> 7;
}

static ptrdiff_t find_probe_plain(const uint8_t *data, ptrdiff_t count, ptrdiff_t size, const Probes *probes) {
    ptrdiff_t at = 0;
    while (at < count && !fired_buckets(data + at, size - at, probes)) at++;
    return at;
}

static void mask_class_plain(const uint8_t *data, ptrdiff_t size, const ByteClass *members, uint64_t *words) {
    memset(words, 0, (size + 63) / 64 * 8);
    for (ptrdiff_t at = 0; at < size; at++) words[at / 64] |= is_member(data[at], members) << at % 64;
}

static ptrdiff_t count_class_plain(const uint8_t *data, ptrdiff_t size, const ByteClass *members) {
    ptrdiff_t count = 0;
    for (ptrdiff_t at = 0; at < size; at++) count += is_member(data[at], members);
    return count;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define NAMED(name) name##_avx2
#define TARGET __attribute__((target("avx2,popcnt")))
#define WIDTH 32
#define TABLE(bytes) _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(bytes)))
#define LOOKUP(table, indices) _mm256_shuffle_epi8((__m256i)(table), (__m256i)(indices))
#define TOP_BITS(vector) (uint32_t) _mm256_movemask_epi8((__m256i)(vector))
#include "simd_loops.h"

#define NAMED(name) name##_ssse3
#define TARGET __attribute__((target("ssse3")))
#define WIDTH 16
#define TABLE(bytes) _mm_loadu_si128((const __m128i *)(bytes))
#define LOOKUP(table, indices) _mm_shuffle_epi8((__m128i)(table), (__m128i)(indices))
#define TOP_BITS(vector) (uint32_t) _mm_movemask_epi8((__m128i)(vector))
#include "simd_loops.h"

#elif defined(__aarch64__) && !defined(__AARCH64EB__)
#include <arm_neon.h>
#define HAVE_NEON

/* Each byte is all ones or all zeros. */
static inline uint32_t top_bits_neon(uint8x16_t vector) {
    static const uint8_t weights[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = vandq_u8(vector, vld1q_u8(weights));
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

#define NAMED(name) name##_neon
#define TARGET
#define WIDTH 16
#define TABLE(bytes) vld1q_u8(bytes)
#define LOOKUP(table, indices) vqtbl1q_u8((uint8x16_t)(table), (uint8x16_t)(indices))
#define TOP_BITS(vector) top_bits_neon((uint8x16_t)(vector))
#include "simd_loops.h"
#endif

#define SIMD(name) ((Simd){#name, find_probe_##name, mask_class_##name, count_class_##name})

/* The best that this processor has, unless `limit` names a lesser one. */
static inline Simd choose_simd(const char *limit) {
    if (strcmp(limit, "plain") == 0) return SIMD(plain);
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && strcmp(limit, "ssse3") != 0) return SIMD(avx2);
    if (__builtin_cpu_supports("ssse3")) return SIMD(ssse3);
#elif defined(HAVE_NEON)
    return SIMD(neon);
#endif
    return SIMD(plain);
}

#endif
