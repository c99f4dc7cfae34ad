# Where signatures live. A slab holds 512 of one size, sliced by bit: one cache line answers "which of these blocks
# have bit N?", so a query reads a few lines of each slab instead of every signature.
#
# The table's lock covers all of this, except that a builder writes columns of a slab that it has claimed. Queries may
# read those words meanwhile, and pass over the columns because they are not live yet.

cdef enum:
    ROW_WORDS = 8
    SLAB_BLOCKS = 64 * ROW_WORDS
    # Wiping dead columns costs a pass over the slab, so it waits for this many.
    WORTH_WIPING = 64

cdef struct Block:
    void* file
    Block* next
    Range part
    # Its slab's number times SLAB_BLOCKS, plus its column.
    uint32_t number

cdef struct Slab:
    uint64_t live[ROW_WORDS]
    uint64_t* rows
    uint32_t number, row_mask
    int halvings, written_count, dead_count
    bint claimed
    # Columns that hold bits; of those, the ones that no file wants any more.
    uint64_t written[ROW_WORDS]
    uint64_t dead[ROW_WORDS]
    Block blocks[SLAB_BLOCKS]

cdef struct Shelves:
    # One reservation of address space for all slabs: it enforces the limit and can be backed by huge pages.
    uint8_t* mapping
    size_t limit, used
    Buffer slabs


cdef inline Py_ssize_t slab_count(const Shelves* shelves) noexcept nogil:
    return shelves.slabs.size // sizeof(Slab*)


cdef inline Slab* slab_at(const Shelves* shelves, Py_ssize_t number) noexcept nogil:
    return (<Slab**>shelves.slabs.data)[number]


cdef void free_shelves(Shelves* shelves) noexcept nogil:
    if shelves.mapping:
        munmap(shelves.mapping, shelves.limit)
    release(&shelves.slabs)


cdef Slab* new_slab(Shelves* shelves, int halvings, size_t spent_elsewhere) noexcept nogil:
    cdef size_t rows = LARGEST_SIGNATURE >> halvings, head = (sizeof(Slab) + 63) // 64 * 64
    cdef size_t size = head + rows * ROW_WORDS * 8
    cdef void* mapping
    if shelves.used + spent_elsewhere + size > shelves.limit:
        return NULL
    if not reserve(&shelves.slabs, shelves.slabs.size + sizeof(Slab*)):
        return NULL
    if shelves.mapping == NULL:
        mapping = mmap(NULL, shelves.limit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
        if mapping == MAP_FAILED:
            return NULL
        madvise(mapping, shelves.limit, MADV_HUGEPAGE)
        shelves.mapping = <uint8_t*>mapping
    cdef Slab* slab = <Slab*>(shelves.mapping + shelves.used)
    slab.rows = <uint64_t*>(<uint8_t*>slab + head)
    slab.number, slab.row_mask, slab.halvings = slab_count(shelves), rows - 1, halvings
    shelves.used += size
    append(&shelves.slabs, &slab, sizeof(slab))
    return slab


cdef void wipe_dead(Slab* slab) noexcept nogil:
    cdef Py_ssize_t word
    for word in range((slab.row_mask + 1) * ROW_WORDS):
        slab.rows[word] &= ~slab.dead[word % ROW_WORDS]
    for word in range(<int>ROW_WORDS):
        slab.written[word] &= ~slab.dead[word]
        slab.dead[word] = 0
    slab.written_count, slab.dead_count = slab.written_count - slab.dead_count, 0


cdef Slab* claim_slab(Shelves* shelves, int halvings, size_t spent_elsewhere) noexcept nogil:
    """A slab of this size with a free column, for one builder alone; NULL when the memory limit is reached."""
    cdef Slab* slab
    cdef Slab* deadest = NULL
    cdef Py_ssize_t number
    for number in range(slab_count(shelves) - 1, -1, -1):
        slab = slab_at(shelves, number)
        if slab.halvings == halvings and not slab.claimed:
            if slab.written_count < SLAB_BLOCKS:
                slab.claimed = True
                return slab
            if slab.dead_count > (deadest.dead_count if deadest else 0):
                deadest = slab
    slab = NULL if deadest and deadest.dead_count >= WORTH_WIPING else new_slab(shelves, halvings, spent_elsewhere)
    if slab == NULL and deadest:
        slab = deadest
        wipe_dead(slab)
    if slab:
        slab.claimed = True
    return slab


cdef Block* write_column(Slab* slab, const Signature* signature) noexcept nogil:
    """Needs the slab claimed and not full, but no lock."""
    cdef Py_ssize_t word = 0, index
    cdef uint64_t bits
    cdef uint64_t* cell
    while not ~slab.written[word]:
        word += 1
    cdef int bit = lowest_bit(~slab.written[word])
    cdef uint64_t column = <uint64_t>1 << bit
    cdef uint64_t* rows = slab.rows + word
    slab.written[word] |= column
    slab.written_count += 1
    for index in range((slab.row_mask + 1) // 64):
        bits = signature.words[index]
        while bits:
            cell = rows + (64 * index + lowest_bit(bits)) * ROW_WORDS
            store_relaxed(cell, load_relaxed(cell) | column)
            bits &= bits - 1
    cdef Block* block = &slab.blocks[64 * word + bit]
    block.number, block.next = slab.number * SLAB_BLOCKS + 64 * word + bit, NULL
    return block


cdef void set_live(Shelves* shelves, const Block* block, bint live) noexcept nogil:
    """Lets queries see a file's chain of blocks, or gives them up."""
    cdef Slab* slab
    cdef Py_ssize_t word
    cdef uint64_t column
    while block:
        slab = slab_at(shelves, block.number // SLAB_BLOCKS)
        word, column = block.number // 64 % ROW_WORDS, <uint64_t>1 << block.number % 64
        if live:
            slab.live[word] |= column
        else:
            slab.live[word] &= ~column
            slab.dead[word] |= column
            slab.dead_count += 1
        block = block.next


cdef void filter_slab(const Slab* slab, const Gram* gram, const Gram* end, uint64_t* passing) noexcept nogil:
    """Sets a bit in `passing` for each live block that the grams do not rule out."""
    cdef uint64_t clause[ROW_WORDS]
    cdef uint64_t string[ROW_WORDS]
    cdef uint64_t left
    cdef const uint64_t* row
    cdef const uint64_t* other_row
    cdef int word
    memcpy(passing, slab.live, sizeof(clause))
    memset(clause, 0, sizeof(clause))
    while gram < end:
        memcpy(string, passing, sizeof(string))
        while True:
            row = slab.rows + (gram.bit & slab.row_mask) * ROW_WORDS
            other_row, left = slab.rows + (gram.other_bit & slab.row_mask) * ROW_WORDS, 0
            for word in range(<int>ROW_WORDS):
                string[word] &= load_relaxed(row + word) | load_relaxed(other_row + word)
                left |= string[word]
            while not left and not gram.ends:
                gram += 1
            if gram.ends:
                break
            gram += 1
        for word in range(<int>ROW_WORDS):
            clause[word] |= string[word]
        if gram.ends & ENDS_CLAUSE:
            memcpy(passing, clause, sizeof(clause))
            memset(clause, 0, sizeof(clause))
        gram += 1


cdef void filter_blocks(const Shelves* shelves, const Buffer* grams, uint64_t* passing) noexcept nogil:
    """Fills a bit for each block number."""
    cdef const Gram* first = <const Gram*>grams.data
    cdef Py_ssize_t number, index, count = grams.size // sizeof(Gram)
    cdef const Slab* later
    for number in range(slab_count(shelves)):
        # Nearly every row read is a cache miss, and each waits on the branch before it unless fetched ahead.
        if number + 1 < slab_count(shelves):
            later = slab_at(shelves, number + 1)
            for index in range(min(count, 12)):
                prefetch(later.rows + (first[index].bit & later.row_mask) * ROW_WORDS)
        if number + 3 < slab_count(shelves):
            prefetch(slab_at(shelves, number + 3))
            prefetch(&slab_at(shelves, number + 3).rows)
        filter_slab(slab_at(shelves, number), first, first + count, passing + number * ROW_WORDS)
