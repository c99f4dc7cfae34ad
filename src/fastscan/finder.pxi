# Finding a program's needles: by three probed bytes when they are rare, or else by testing every position.

cdef enum:
    BUCKETS = 8
    # These three are records.CHAIN_NEEDLES, CHAIN_POSITIONS and CHAIN_CLASSES.
    MOST_CHAINS = 8
    MOST_POSITIONS = 48
    MOST_CLASSES = 24
    STRETCH_WORDS = 64

cdef struct ByteSet:
    uint64_t words[4]

cdef struct Probed:
    # Its positions are `size` of the finder's sets, from `first` on.
    Py_ssize_t first, size, anchor

cdef struct Chain:
    uint8_t classes[MOST_POSITIONS]
    int size
    uint64_t loops

cdef struct Finder:
    Probes probes
    Buffer probed, sets
    Py_ssize_t probed_count
    Chain chains[MOST_CHAINS]
    ByteClass classes[MOST_CLASSES]
    int chain_count, class_count

cdef struct Found:
    # `at` is in the needle, or NOWHERE, or STOPPED.
    Py_ssize_t at
    bint is_first

cdef enum:
    NOWHERE = -1
    STOPPED = -2


cdef int add_probed(Finder* finder, needle) except -1:
    cdef tuple positions = needle.positions
    cdef Probed probed = Probed(finder.sets.size // sizeof(ByteSet), len(positions), needle.anchor)
    cdef uint8_t byte, bucket = 1 << (finder.probed_count % BUCKETS)
    cdef ByteSet allowed
    cdef Py_ssize_t probe, at
    if not 0 <= probed.anchor < probed.size:
        raise IndexError("anchor")
    for position in positions:
        memset(&allowed, 0, sizeof(allowed))
        for byte in <bytes?>position:
            allowed.words[byte >> 6] |= <uint64_t>1 << (byte & 63)
        append(&finder.sets, &allowed, sizeof(allowed))
    for probe in range(3):
        at = probed.anchor + finder.probes.offsets[probe]
        for byte in <bytes>(positions[at] if at < probed.size else bytes(range(0, 256, 17))):
            finder.probes.low[probe][byte & 15] |= bucket
            finder.probes.high[probe][byte >> 4] |= bucket
    append(&finder.probed, &probed, sizeof(probed))
    if finder.probed.failed or finder.sets.failed:
        raise MemoryError
    finder.probed_count += 1
    return 0


cdef int build_finder(Finder* finder, needles, probes) except -1:
    cdef Chain* chain
    if probes:
        finder.probes.offsets = probes
        for needle in needles:
            add_probed(finder, needle)
        return 0
    kinds = list({position: None for needle in needles for position in needle.positions})
    sizes = [len(needle.positions) for needle in needles]
    if len(needles) > MOST_CHAINS or len(kinds) > MOST_CLASSES or not all([0 < n <= MOST_POSITIONS for n in sizes]):
        raise IndexError("needles")
    for kind in kinds:
        finder.classes[finder.class_count] = byte_class(kind)
        finder.class_count += 1
    for needle in needles:
        chain = &finder.chains[finder.chain_count]
        chain.loops = needle.loops
        for position in needle.positions:
            chain.classes[chain.size] = kinds.index(position)
            chain.size += 1
        finder.chain_count += 1
    return 0


cdef inline bint occurs(const Finder* finder, const Probed* needle, const uint8_t* data) noexcept nogil:
    cdef const ByteSet* sets = <const ByteSet*>finder.sets.data + needle.first
    cdef Py_ssize_t at
    for at in range(needle.size):
        if not sets[at].words[data[at] >> 6] >> (data[at] & 63) & 1:
            return False
    return True


cdef Found find_probed(const Finder* finder, Text* text, Py_ssize_t start, Py_ssize_t end,
                       const Limit* limit) noexcept nogil:
    cdef Py_ssize_t at = start, window_end, index, begin, passed
    cdef const Probed* needle
    cdef uint64_t buckets
    while at < end:
        window_end = min(end, at + WINDOW)
        while True:
            passed = simd.find_probe(text.data + at, window_end - at, end - at, &finder.probes)
            touch_bytes(text, passed)
            at += passed
            if at == window_end:
                break
            buckets = fired_buckets(text.data + at, end - at, &finder.probes)
            while buckets:
                index = lowest_bit(buckets)
                buckets &= buckets - 1
                while index < finder.probed_count:
                    needle = <const Probed*>finder.probed.data + index
                    begin = at - needle.anchor
                    if begin >= start and begin + needle.size <= end and occurs(finder, needle, text.data + begin):
                        return Found(begin, index == 0)
                    index += BUCKETS
            at += 1
        if at < end and reached(limit):
            return Found(STOPPED, False)
    return Found(NOWHERE, False)


cdef inline uint64_t advance_chain(const Chain* chain, const uint64_t* masks, uint64_t* carries) noexcept nogil:
    """Runs a chain over 64 bytes at once, and returns a bit for each byte that ends an occurrence.

    A bit of `waiting` marks a byte at which the next position may begin; `carries` holds those that passed into
    the next word, a bit for each position. A loop is an addition, whose carry runs to the end of its class.
    """
    cdef uint64_t waiting = ~<uint64_t>0, members, total, arriving = carries[0], leaving = 0
    cdef int position, last = chain.size - 1
    for position in range(last):
        members = masks[chain.classes[position] * STRETCH_WORDS]
        if chain.loops >> position & 1:
            waiting |= arriving & 1
            total = (waiting & members) + members
            leaving |= <uint64_t>(total < members) << position
            waiting |= total ^ members
        else:
            waiting &= members
            leaving |= waiting >> 63 << position
            waiting = waiting << 1 | arriving & 1
        arriving >>= 1
        if not waiting | arriving:
            break
    carries[0] = leaving
    return waiting & masks[chain.classes[last] * STRETCH_WORDS]


cdef Found find_chained(const Finder* finder, Text* text, Py_ssize_t at, Py_ssize_t end,
                        const Limit* limit) noexcept nogil:
    cdef uint64_t masks[MOST_CLASSES * STRETCH_WORDS]
    cdef uint64_t carries[MOST_CHAINS]
    cdef uint64_t ends
    # Stretches start short, as what lies past a hit is classified again by the next call.
    cdef Py_ssize_t size, word, index, stretch = 128, polled = at
    memset(carries, 0, sizeof(carries))
    while at < end:
        size = min(stretch, end - at)
        for index in range(finder.class_count):
            simd.mask_class(text.data + at, size, &finder.classes[index], masks + index * STRETCH_WORDS)
        for word in range((size + 63) // 64):
            ends = 0
            for index in range(finder.chain_count):
                ends |= advance_chain(&finder.chains[index], masks + word, &carries[index])
            if ends:
                return Found(at + 64 * word + lowest_bit(ends), False)
        at, stretch = at + size, min(2 * stretch, 64 * STRETCH_WORDS)
        touch_bytes(text, size)
        if at - polled >= WINDOW:
            polled = at
            if reached(limit):
                return Found(STOPPED, False)
    return Found(NOWHERE, False)


cdef inline Found find_needle(const Finder* finder, Text* text, Py_ssize_t start, Py_ssize_t end,
                              const Limit* limit) noexcept nogil:
    """With no needles, every line is a candidate, and `start` must begin one."""
    if finder.probed_count:
        return find_probed(finder, text, start, end, limit)
    if finder.chain_count:
        return find_chained(finder, text, start, end, limit)
    return Found(start if start < end else NOWHERE, False)
