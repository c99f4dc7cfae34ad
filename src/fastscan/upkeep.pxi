# Building the index and sweeping it for changes, both with the lock held only between files; and the FileTable.

cdef enum:
    LARGEST_INDEXED = 1 << 26
    SWEEP_BATCH = 512

cdef struct Builder:
    Table* table
    Slab* claimed[SIZES]
    size_t spent_elsewhere
    Opener opener
    Buffer space
    Signature signature


cdef Block* store_signature(Builder* builder) noexcept nogil:
    cdef Slab** slab = &builder.claimed[builder.signature.halvings]
    if slab[0] == NULL or slab[0].written_count == SLAB_BLOCKS:
        pthread_mutex_lock(&builder.table.lock)
        if slab[0]:
            slab[0].claimed = False
        slab[0] = claim_slab(&builder.table.shelves, builder.signature.halvings, builder.spent_elsewhere)
        pthread_mutex_unlock(&builder.table.lock)
    return write_column(slab[0], &builder.signature) if slab[0] else NULL


cdef State sign_text(Builder* builder, File* file, Text* text, Block** link) noexcept nogil:
    cdef Content content = sniff(text.data, text.size)
    cdef Py_ssize_t start = 0, end
    cdef uint32_t line = 1
    if content != TEXT:
        return KNOWN_BINARY if content == BINARY else UNINDEXED
    while start < text.size:
        end = sign_block(&builder.signature, text, start)
        link[0] = store_signature(builder)
        if link[0] == NULL:
            return UNINDEXED
        link[0].file, link[0].part = file, Range(start, end - start, line)
        line += count_lines(text, start, end)
        start, link = end, &link[0].next
    return INDEXED


cdef State sign_file(Builder* builder, File* file, int64_t settled_ns, struct_stat* status,
                     Block** blocks) noexcept nogil:
    cdef int descriptor = open_file(&builder.opener, file.path, file.path, status)
    cdef State state = UNINDEXED
    cdef Text text
    if descriptor < 0:
        return state
    if stamp_of(status).ctime_ns >= settled_ns:
        state = UNSETTLED
    elif status.st_size <= LARGEST_INDEXED and load_text(&text, descriptor, status.st_size, &builder.space, False):
        state = sign_text(builder, file, &text, blocks)
        if not unload_text(&text, descriptor, stamp_of(status)):
            state = UNSETTLED
    close(descriptor)
    return state


cdef File* take_waiting(Table* table) noexcept nogil:
    cdef const uint8_t* found = NULL
    if table.first_waiting < table.count:
        found = <const uint8_t*>memchr(table.states.data + table.first_waiting, WAITING,
                                       table.count - table.first_waiting)
    table.first_waiting = found - table.states.data if found else table.count
    if found == NULL:
        return NULL
    table.states.data[table.first_waiting] = SIGNING
    return file_at(table, table.first_waiting)


cdef void hand_back(Table* table, File* file, State state, const struct_stat* status, Block* blocks) noexcept nogil:
    if file.rank < 0 or table.states.data[file.rank] == SIGNING_STALE:
        state = WAITING
    set_live(&table.shelves, blocks, state == INDEXED)
    if file.rank < 0:
        free(file)
        return
    table.states.data[file.rank] = state
    if state == WAITING:
        table.first_waiting = min(table.first_waiting, file.rank)
    elif state == INDEXED or state == KNOWN_BINARY:
        file.stamp, file.blocks, file.linked = stamp_of(status), blocks, status.st_nlink > 1
        table.linked_is_current &= not file.linked


cdef void requeue_unsettled(Table* table) noexcept nogil:
    cdef Py_ssize_t rank
    for rank in range(table.count):
        if table.states.data[rank] == UNSETTLED:
            forget(table, rank)


cdef bint build(Builder* builder, int64_t settled_ns, const Limit* limit) noexcept nogil:
    cdef Table* table = builder.table
    cdef bint finished = False
    cdef File* file
    cdef Block* blocks
    cdef struct_stat status
    cdef State state
    pthread_mutex_lock(&table.lock)
    while not reached(limit):
        file = take_waiting(table)
        if file == NULL:
            requeue_unsettled(table)
            finished = True
            break
        pthread_mutex_unlock(&table.lock)
        blocks = NULL
        state = sign_file(builder, file, settled_ns, &status, &blocks)
        pthread_mutex_lock(&table.lock)
        hand_back(table, file, state, &status, blocks)
    for size in range(<int>SIZES):
        if builder.claimed[size]:
            builder.claimed[size].claimed = False
    pthread_mutex_unlock(&table.lock)
    return finished


cdef Py_ssize_t next_linked(Table* table, Py_ssize_t rank) noexcept nogil:
    """The first rank from this one on whose file has several links; the table's size if there is none."""
    cdef Py_ssize_t index
    if not table.linked_is_current:
        table.linked.size, table.linked_is_current = 0, True
        for index in range(table.count):
            if file_at(table, index).linked:
                append_number(&table.linked, index)
    if table.linked.failed:
        return rank
    index = count_below(&table.linked, rank)
    return (<const int64_t*>table.linked.data)[index] if index < table.linked.size // 8 else table.count


cdef void take_sweep_batch(Table* table, const char* prefix, int part, int parts, bint linked_only,
                           Buffer* start, Buffer* paths, Buffer* stamps) noexcept nogil:
    """Copies out the next files to check. `start` moves to the path after them, or empties at the end."""
    cdef Py_ssize_t rank = first_from(table, <const char*>start.data), end = end_of(table, prefix)
    cdef const File* file
    paths.size = stamps.size = start.size = 0
    while True:
        rank = next_linked(table, rank) if linked_only else rank
        if rank >= end:
            return
        file = file_at(table, rank)
        if stamps.size >= SWEEP_BATCH * <Py_ssize_t>sizeof(FileStamp):
            append_name(start, file.path)
            return
        if table.states.data[rank] >= INDEXED and file.directory_hash % parts == part:
            append_name(paths, file.path)
            append(stamps, &file.stamp, sizeof(FileStamp))
        rank += 1


cdef Py_ssize_t touch_moved(Table* table, Opener* opener, const Buffer* paths, const Buffer* stamps) noexcept nogil:
    cdef const char* path = <const char*>paths.data
    cdef Py_ssize_t index, moved = 0
    for index in range(stamps.size // <Py_ssize_t>sizeof(FileStamp)):
        if not same_stamp(stamp_path(opener, path), (<const FileStamp*>stamps.data)[index]):
            pthread_mutex_lock(&table.lock)
            moved += touch_path(table, path)
            pthread_mutex_unlock(&table.lock)
        path += strlen(path) + 1
    return moved


@cython.final
cdef class FileTable:
    cdef Table table

    def __cinit__(self, memory_limit):
        pthread_mutex_init(&self.table.lock, NULL)
        # Block numbers have 32 bits.
        self.table.shelves.limit = min(memory_limit, 1 << 37)

    def __dealloc__(self):
        for rank in range(self.table.count):
            free(file_at(&self.table, rank))
        release(&self.table.files)
        release(&self.table.states)
        release(&self.table.linked)
        free_shelves(&self.table.shelves)
        pthread_mutex_destroy(&self.table.lock)

    def __len__(self):
        pthread_mutex_lock(&self.table.lock)
        cdef Py_ssize_t count = self.table.count
        pthread_mutex_unlock(&self.table.lock)
        return count

    def update(self, removed, bytes added not None):
        cdef bytes joined = b"\0".join([*removed, b""])
        cdef const char* gone = joined
        cdef const char* new = added
        cdef Py_ssize_t count, gone_size = len(joined), new_size = len(added)
        cdef Owned ordered = Owned()
        cdef bint whole
        with nogil:
            count = sort_names(new, new_size, &ordered.buffer)
            pthread_mutex_lock(&self.table.lock)
            remove_paths(&self.table, gone, gone + gone_size)
            whole = add_paths(&self.table, <const char**>ordered.buffer.data, count)
            pthread_mutex_unlock(&self.table.lock)
        if ordered.buffer.failed or not whole:
            raise MemoryError

    def touch(self, paths):
        cdef bytes joined = b"\0".join([*paths, b""])
        cdef const char* path = joined
        cdef const char* end = path + len(joined)
        with nogil:
            pthread_mutex_lock(&self.table.lock)
            while path < end:
                touch_path(&self.table, path)
                path += strlen(path) + 1
            pthread_mutex_unlock(&self.table.lock)

    def sweep(self, root, bytes prefix not None=b"", int part=0, int parts=1, bint linked_only=False):
        cdef Owned start = Owned(), paths = Owned(), stamps = Owned()
        cdef Opener opener = new_opener(root.fd)
        cdef const char* under = prefix
        cdef Py_ssize_t moved = 0
        with nogil:
            append_name(&start.buffer, under)
            while start.buffer.size:
                pthread_mutex_lock(&self.table.lock)
                take_sweep_batch(
                    &self.table, under, part, max(parts, 1), linked_only, &start.buffer, &paths.buffer, &stamps.buffer
                )
                pthread_mutex_unlock(&self.table.lock)
                if paths.buffer.failed or stamps.buffer.failed:
                    break
                moved += touch_moved(&self.table, &opener, &paths.buffer, &stamps.buffer)
            close_opener(&opener)
        if start.buffer.failed or paths.buffer.failed or stamps.buffer.failed:
            raise MemoryError
        return moved

    def targets(self, bytes prefix not None=b"", bytes start not None=b"", grams=None, bint with_binary=True):
        cdef Targets targets = Targets.__new__(Targets)
        cdef Owned hashed = hash_grams(grams or ())
        cdef bytes earliest = max(prefix, start)
        cdef const char* first = earliest
        cdef const char* under = prefix
        cdef Table* table = &self.table
        cdef bint whole
        with nogil:
            pthread_mutex_lock(&table.lock)
            whole = pick_targets(
                table, first_from(table, first), end_of(table, under), &hashed.buffer, with_binary, targets
            )
            pthread_mutex_unlock(&table.lock)
        if not whole:
            raise MemoryError
        return targets.checked()

    def index_some(self, root, int64_t settled_ns, Stop stop not None, size_t spent_elsewhere=0):
        cdef Builder builder
        cdef bint finished
        memset(&builder, 0, sizeof(builder))
        builder.table, builder.opener = &self.table, new_opener(root.fd)
        builder.spent_elsewhere = spent_elsewhere
        install_bus_guard()
        with nogil:
            finished = build(&builder, settled_ns, &stop.limit)
            close_opener(&builder.opener)
            release(&builder.space)
        return finished

    def state(self):
        cdef Py_ssize_t rank, files, memory, indexed = 0, waiting = 0
        with nogil:
            pthread_mutex_lock(&self.table.lock)
            files, memory = self.table.count, self.table.shelves.used
            for rank in range(files):
                indexed += self.table.states.data[rank] >= INDEXED
                waiting += self.table.states.data[rank] < UNINDEXED
            pthread_mutex_unlock(&self.table.lock)
        return records.IndexState(files, indexed, waiting, memory)
