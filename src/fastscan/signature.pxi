# A block's signature: a bit for the hash of each 4-gram and each 3-gram in it.
#
# 4-grams ignore case. A 3-gram keeps the case of its middle byte, which costs nothing and lets a search for `TODO`
# rule out `todo`; a search that ignores case accepts either of two bits.
#
# Across an underscore, a 6-gram takes the 4-gram's place. Names are made of common words, so it is the joint that tells
# `pm_resume` from a block with `pm_runtime` and `mem_resume`.

cdef enum:
    HASH_BITS = 14
    LARGEST_SIGNATURE = 1 << HASH_BITS
    # Signatures come in this many sizes, each half the one before.
    SIZES = 6
    LARGEST_BLOCK = 1 << 16
    FILL_CHECK_BYTES = 1 << 10
    MOST_GRAMS = 32

# A block ends when this much of its signature is set. More would save memory and rule less out.
cdef double FULL = 0.33, FULLEST = 0.39

# By a word's third byte, its bits that are no part of the 4-gram or 6-gram. A branch would slow the build by a third.
cdef uint64_t UNHEEDED[256]
UNHEEDED[:] = [0xFFFF202020202020 if third == ord("_") else 0xFFFFFFFF20202020 for third in range(256)]

cdef struct Signature:
    uint8_t seen[LARGEST_SIGNATURE]
    uint64_t words[LARGEST_SIGNATURE >> 6]
    int halvings

cdef struct Gram:
    # A block may hold the gram if either of these bits is set. `ends` marks a string's last gram, and a clause's.
    uint16_t bit, other_bit, ends

cdef enum:
    ENDS_STRING = 1
    ENDS_CLAUSE = 2


cdef inline uint64_t word_at(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, data, min(size, 8))
    return word


cdef inline uint64_t hash_long(uint64_t word) noexcept nogil:
    return (word | UNHEEDED[word >> 16 & 0xFF]) * 0x9E3779B97F4A7C15ULL >> (64 - HASH_BITS)


cdef inline uint64_t hash_three(uint64_t word) noexcept nogil:
    return (word & 0xFFFFFFU | 0x200020U) * 0xC2B2AE3D27D4EB4FULL >> (64 - HASH_BITS)


cdef inline void note_word(uint8_t* seen, uint64_t word) noexcept nogil:
    seen[hash_long(word)] = seen[hash_three(word)] = 0x80


cdef void note_grams(uint8_t* seen, const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size - 7):
        note_word(seen, word_at(data + at, 8))
    for at in range(max(size - 7, 0), size - 2):
        note_word(seen, word_at(data + at, size - at))


cdef bint holds_odd_case(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """The long s and the Kelvin sign match `s` and `k` when case is ignored, but share no gram with them."""
    if is_ascii(data, size):
        return False
    return memmem(data, size, b"\xc5\xbf", 2) != NULL or memmem(data, size, b"\xe2\x84\xaa", 3) != NULL


cdef Py_ssize_t sign_block(Signature* signature, Text* text, Py_ssize_t start) noexcept nogil:
    """Signs whole lines from `start` until the signature is full, and returns where they end."""
    cdef Py_ssize_t end = start, at, word, words = LARGEST_SIGNATURE // 64
    cdef double fill = 0
    memset(signature.seen, 0, LARGEST_SIGNATURE)
    while end < text.size and fill < FULL and end - start < LARGEST_BLOCK:
        # Text seldom sets more than a bit a byte, so the count can wait for as many bytes as there are bits to spare.
        at, end = end, end + max(<Py_ssize_t>((FULL - fill) * LARGEST_SIGNATURE), <Py_ssize_t>FILL_CHECK_BYTES)
        end = min(line_end(text, end) + 1, text.size)
        note_grams(signature.seen, text.data + at, end - at)
        fill = simd.count_class(signature.seen, LARGEST_SIGNATURE, &HIGH_BYTES) / <double>LARGEST_SIGNATURE
    touch_bytes(text, end - start)
    if holds_odd_case(text.data + start, end - start):
        memset(signature.seen, 0x80, LARGEST_SIGNATURE)
        fill = 0
    simd.mask_class(signature.seen, LARGEST_SIGNATURE, &HIGH_BYTES, signature.words)
    signature.halvings = 0
    while signature.halvings < SIZES - 1 and fill * (2 - fill) <= FULLEST:
        fill, words = fill * (2 - fill), words // 2
        signature.halvings += 1
        for word in range(words):
            signature.words[word] |= signature.words[words + word]
    return end


cdef void add_string(Buffer* grams, const uint8_t* string, Py_ssize_t size, bint cased, int ends) noexcept nogil:
    """A long string is sampled evenly."""
    cdef Py_ssize_t at = 0, step = 2 * size // MOST_GRAMS + 1
    cdef uint64_t word, other_case
    cdef Gram gram
    while at + 3 <= size:
        word = word_at(string + at, size - at)
        if at + (6 if string[at + 2] == c"_" else 4) <= size:
            gram.bit = gram.other_bit = hash_long(word)
            gram.ends = 0
            append(grams, &gram, sizeof(gram))
        other_case = 0 if cased or not c"a" <= string[at + 1] | 0x20 <= c"z" else 0x2000
        at += step
        gram = Gram(hash_three(word), hash_three(word ^ other_case), ends if at + 3 > size else 0)
        append(grams, &gram, sizeof(gram))


cdef Owned hash_grams(clauses):
    """Leaves out each clause that cannot rule anything out."""
    cdef Owned grams = Owned()
    cdef bytes string
    for clause in clauses:
        if clause and min([len(given) for given in clause]) >= 3:
            for index, given in enumerate(clause, 1):
                string, ends = bytes(given), ENDS_STRING | ENDS_CLAUSE if index == len(clause) else ENDS_STRING
                add_string(&grams.buffer, string, len(string), isinstance(given, records.Cased), ends)
    if grams.buffer.failed:
        raise MemoryError
    return grams
