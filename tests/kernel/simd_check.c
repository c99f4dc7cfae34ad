/* Compares the vector loops with the plain ones on random input: simd_check [LESSER_SET]. Prints the set's name.
 *
 * Every input touches an unmapped page at one end, so a read past it is a crash on any processor or emulator.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "simd.h"

enum { ROUNDS = 60000, LONGEST = 700, WORDS = LONGEST / 64 + 2 };

/* Each bit is set one time in 2 to the power `rarity`. */
static void fill(void *target, size_t size, int rarity) {
    for (uint8_t *byte = target; size--; byte++) {
        *byte = 0xFF;
        for (int n = 0; n < rarity; n++) *byte &= random();
    }
}

static const char *disagreement(Simd simd, const uint8_t *data, ptrdiff_t size, long *late_hits) {
    ByteClass members = {.high = random() & 0x80};
    fill(members.ascii, sizeof members.ascii, 1 + random() % 3);
    if (simd.count_class(data, size, &members) != count_class_plain(data, size, &members)) return "count_class";

    uint64_t ours[WORDS], plain[WORDS];
    fill(ours, sizeof ours, 1);
    memcpy(plain, ours, sizeof ours);
    simd.mask_class(data, size, &members, ours);
    mask_class_plain(data, size, &members, plain);
    if (memcmp(ours, plain, sizeof ours) != 0) return "mask_class";

    Probes probes = {.offsets = {0, 1 + random() % 40}};
    probes.offsets[2] = probes.offsets[1] + 1 + random() % 40;
    fill(probes.low, sizeof probes.low, 1 + random() % 2);
    fill(probes.high, sizeof probes.high, 1 + random() % 2);
    ptrdiff_t count = random() % 2 ? size : random() % (size + 1), first = find_probe_plain(data, count, size, &probes);
    *late_hits += first >= 32 && first < count - probes.offsets[2] - 32;
    return simd.find_probe(data, count, size, &probes) != first ? "find_probe" : NULL;
}

int main(int count, char **arguments) {
    Simd simd = choose_simd(count > 1 ? arguments[1] : "");
    long page = sysconf(_SC_PAGESIZE), late_hits = 0;
    uint8_t *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE) != 0) return 2;

    for (int round = 0; round < ROUNDS; round++) {
        ptrdiff_t size = round % (LONGEST + 1);
        uint8_t *data = random() % 2 ? pages + page : pages + 2 * page - size;
        fill(data, size, 1);
        const char *loop = disagreement(simd, data, size, &late_hits);
        if (loop) return printf("%s: %s differs in round %d\n", simd.name, loop, round), 1;
    }
    if (late_hits < ROUNDS / 20) return printf("only %ld probes fired inside the vector loop\n", late_hits), 1;
    puts(simd.name);
    return 0;
}
