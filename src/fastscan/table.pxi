# A root's files in path order, what the index knows of each, and picking the ones that a query must scan.
#
# Every function here needs the table's lock.

cdef enum State:
    # A query must scan a file in any of these states.
    WAITING
    # A builder has it; then, it changed meanwhile.
    SIGNING
    SIGNING_STALE
    # Changed too lately for its stamp to be trusted.
    UNSETTLED
    # Huge, UTF-16, unreadable, or past the memory limit.
    UNINDEXED
    # In these two, the file's stamp says what was looked at.
    INDEXED
    KNOWN_BINARY
    # Only during an update.
    REMOVED

cdef struct File:
    FileStamp stamp
    Block* blocks
    # -1 once removed, while a builder still has it.
    Py_ssize_t rank
    # Splits a sweep between threads by directory, whatever is added or removed meanwhile.
    uint16_t directory_hash
    bint linked
    char path[1]

cdef struct Table:
    pthread_mutex_t lock
    # Both by rank. States stand apart so that a query reads a byte for each file, not a cache line.
    Buffer files, states
    # The ranks of the files with several hard links, which every query checks; rebuilt once out of date.
    Buffer linked
    bint linked_is_current
    Py_ssize_t count, first_waiting
    Shelves shelves


cdef inline File* file_at(const Table* table, Py_ssize_t rank) noexcept nogil:
    return (<File**>table.files.data)[rank]


cdef Py_ssize_t rank_of(const Table* table, const char* path, size_t length, int past) noexcept nogil:
    """The first file whose first `length` bytes are at least `path`, or with `past` beyond it."""
    cdef Py_ssize_t low = 0, high = table.count, middle
    while low < high:
        middle = (low + high) // 2
        if strncmp(file_at(table, middle).path, path, length) < past:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline Py_ssize_t first_from(const Table* table, const char* path) noexcept nogil:
    return rank_of(table, path, strlen(path), 0)


cdef inline Py_ssize_t end_of(const Table* table, const char* prefix) noexcept nogil:
    return rank_of(table, prefix, strlen(prefix), 1)


cdef inline bint is_at(const Table* table, Py_ssize_t rank, const char* path) noexcept nogil:
    return rank < table.count and strcmp(file_at(table, rank).path, path) == 0


cdef void forget(Table* table, Py_ssize_t rank) noexcept nogil:
    cdef File* file = file_at(table, rank)
    cdef uint8_t* state = table.states.data + rank
    set_live(&table.shelves, file.blocks, False)
    table.linked_is_current &= not file.linked
    file.blocks, file.linked = NULL, False
    state[0] = SIGNING_STALE if state[0] == SIGNING or state[0] == SIGNING_STALE else WAITING
    table.first_waiting = min(table.first_waiting, rank)


cdef bint touch_path(Table* table, const char* path) noexcept nogil:
    cdef Py_ssize_t rank = first_from(table, path)
    if not is_at(table, rank, path):
        return False
    forget(table, rank)
    return True


cdef inline void place_file(Table* table, Py_ssize_t rank, File* file, uint8_t state) noexcept nogil:
    (<File**>table.files.data)[rank], table.states.data[rank], file.rank = file, state, rank
    table.linked_is_current &= not file.linked


cdef void remove_paths(Table* table, const char* path, const char* end) noexcept nogil:
    cdef Py_ssize_t rank, first, last, length, kept = table.count
    cdef File* file
    while path < end:
        length, first = strlen(path), first_from(table, path)
        last = end_of(table, path) if length == 0 or path[length - 1] == c"/" else first + is_at(table, first, path)
        for rank in range(first, last):
            if table.states.data[rank] != REMOVED:
                forget(table, rank)
                file_at(table, rank).rank = -1 if table.states.data[rank] == SIGNING_STALE else rank
                table.states.data[rank], kept = REMOVED, min(kept, rank)
        path += length + 1
    for rank in range(kept, table.count):
        file = file_at(table, rank)
        if table.states.data[rank] != REMOVED:
            place_file(table, kept, file, table.states.data[rank])
            kept += 1
        elif file.rank >= 0:
            free(file)
    table.count = kept


cdef File* new_file(const char* path) noexcept nogil:
    cdef Py_ssize_t at, length = strlen(path)
    cdef uint32_t hashed = 0
    cdef File* file = <File*>calloc(1, sizeof(File) + length)
    if file:
        memcpy(file.path, path, length + 1)
        for at in range(parent_length(path)):
            hashed = (hashed + <uint8_t>path[at]) * 0x9E3779B1U
        file.directory_hash = hashed >> 16
    return file


cdef bint add_paths(Table* table, const char** paths, Py_ssize_t count) noexcept nogil:
    """Merges sorted paths in from the back, moving only the files that follow the first of them."""
    cdef Py_ssize_t index, rank, added = 0, unmoved = table.count
    cdef File* file
    # The new files take the paths' places.
    cdef File** files = <File**>paths
    cdef bint whole = reserve(&table.files, (table.count + count) * sizeof(File*))
    whole = whole and reserve(&table.states, table.count + count)
    for index in range(count if whole else 0):
        if (added and strcmp(files[added - 1].path, paths[index]) == 0) or touch_path(table, paths[index]):
            continue
        file = new_file(paths[index])
        if file == NULL:
            whole = False
            break
        files[added], file.rank = file, first_from(table, file.path)
        added += 1
    table.count += added
    for index in range(added - 1, -1, -1):
        file = files[index]
        for rank in range(unmoved - 1, file.rank - 1, -1):
            place_file(table, rank + index + 1, file_at(table, rank), table.states.data[rank])
        unmoved = file.rank
        place_file(table, file.rank + index, file, WAITING)
    table.first_waiting = min(table.first_waiting, unmoved)
    return whole


cdef void add_passing(Targets targets, const File* file, const uint64_t* passing) noexcept nogil:
    cdef const Block* block = file.blocks
    targets.add(file.path)
    while block:
        if passing[block.number // 64] >> block.number % 64 & 1:
            targets.narrow_last(file.stamp, block.part)
        block = block.next


cdef void mark_files(const Block** blocks, Py_ssize_t count, Py_ssize_t first, Py_ssize_t end,
                     uint8_t* marks) noexcept nogil:
    """In two passes, so that the cache misses of each overlap."""
    cdef Py_ssize_t index, rank
    for index in range(count):
        prefetch(blocks[index].file)
        prefetch(<const char*>blocks[index].file + 64)
    for index in range(count):
        rank = (<const File*>blocks[index].file).rank
        if first <= rank < end:
            marks[rank - first] = WAITING


cdef void mark_passing(const Table* table, const uint64_t* passing, Py_ssize_t first, Py_ssize_t end,
                       uint8_t* marks) noexcept nogil:
    """Changes the mark of each file from `first` to `end` that has a passing block."""
    cdef const Block* found[128]
    cdef Py_ssize_t word, count = 0
    cdef uint64_t bits
    for word in range(slab_count(&table.shelves) * ROW_WORDS):
        bits = passing[word]
        while bits:
            found[count] = slab_at(&table.shelves, word // ROW_WORDS).blocks + word % ROW_WORDS * 64 + lowest_bit(bits)
            prefetch(found[count])
            count, bits = count + 1, bits & (bits - 1)
        if count >= 64:
            mark_files(found, count, first, end, marks)
            count = 0
    mark_files(found, count, first, end, marks)


cdef bint pick_targets(const Table* table, Py_ssize_t first, Py_ssize_t end, const Buffer* grams, bint with_binary,
                       Targets targets) noexcept nogil:
    cdef Py_ssize_t index = 0, count = end - first
    cdef uint64_t eight, all_indexed = 0x0101010101010101ULL * <uint64_t>INDEXED
    if count <= 0:
        return True
    cdef size_t passing_bytes = slab_count(&table.shelves) * ROW_WORDS * 8
    cdef uint64_t* passing = <uint64_t*>calloc(1, passing_bytes + count + 8)
    if passing == NULL:
        return False
    cdef uint8_t* marks = <uint8_t*>passing + passing_bytes
    memcpy(marks, table.states.data + first, count)
    if grams.size:
        filter_blocks(&table.shelves, grams, passing)
        mark_passing(table, passing, first, end, marks)
    while index < count:
        memcpy(&eight, marks + index, 8)
        if grams.size and eight == all_indexed:
            index += 8
            continue
        if marks[index] == KNOWN_BINARY and not with_binary:
            targets.binary += 1
        elif not grams.size:
            targets.add(file_at(table, first + index).path)
        elif marks[index] != INDEXED:
            add_passing(targets, file_at(table, first + index), passing)
        index += 1
    free(passing)
    return True
