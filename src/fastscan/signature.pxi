# A block's signature: a bit for the hash of each 4-gram and each 3-gram in it.
#
# 4-grams ignore case. A 3-gram keeps the case of its middle byte, which costs nothing and lets a search for `TODO`
# rule out `todo`; a search that ignores case accepts either of two bits.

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


cdef inline uint32_t word_at(const uint8_t* data) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, data, 4)
    return word


cdef inline uint32_t three_at(const uint8_t* data) noexcept nogil:
    return data[0] | data[1] << 8 | data[2] << 16


cdef inline uint64_t hash_four(uint32_t word) noexcept nogil:
    return (word | 0x20202020U) * 0x9E3779B97F4A7C15ULL >> (64 - HASH_BITS)


cdef inline uint64_t hash_three(uint32_t word) noexcept nogil:
    return (word & 0xFFFFFFU | 0x200020U) * 0xC2B2AE3D27D4EB4FULL >> (64 - HASH_BITS)


cdef void note_grams(uint8_t* seen, const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    cdef uint32_t word
    for at in range(size - 3):
        word = word_at(data + at)
        seen[hash_four(word)] = 0x80
        seen[hash_three(word)] = 0x80
    if size >= 3:
        seen[hash_three(three_at(data + size - 3))] = 0x80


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
        at, end = end, min(line_end(text, end + FILL_CHECK_BYTES) + 1, text.size)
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
    cdef uint32_t three, other_case
    cdef Gram gram
    while at + 3 <= size:
        if at + 4 <= size:
            gram.bit = gram.other_bit = hash_four(word_at(string + at))
            gram.ends = 0
            append(grams, &gram, sizeof(gram))
        three = three_at(string + at)
        other_case = 0 if cased or not c"a" <= string[at + 1] | 0x20 <= c"z" else 0x2000
        at += step
        gram = Gram(hash_three(three), hash_three(three ^ other_case), ends if at + 3 > size else 0)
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
