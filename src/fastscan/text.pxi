# A file's bytes in memory, read or mapped, and moving about in them by lines.

cdef enum:
    MAP_FROM = 1 << 18
    LARGEST_READ = 1 << 26
    WINDOW = 1 << 20
    RESIDENT_BYTES = 1 << 22

cdef struct Text:
    const uint8_t* data
    Py_ssize_t size
    # The bus guard's slot, or -1 for bytes that are not mapped.
    int slot
    Py_ssize_t touched


cdef inline Text text_in_memory(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    return Text(data, size, -1, 0)


cdef bint read_text(Text* text, int descriptor, int64_t offset, Py_ssize_t size, Buffer* space) noexcept nogil:
    if size > LARGEST_READ or not reserve(space, size):
        return False
    text[0] = text_in_memory(space.data, read_at(descriptor, space.data, size, offset))
    return text.size >= 0


cdef bint load_text(Text* text, int descriptor, Py_ssize_t size, Buffer* space, bint prefer_reads) noexcept nogil:
    cdef void* start
    if size >= MAP_FROM and (size > LARGEST_READ or not prefer_reads):
        start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0)
        if start != MAP_FAILED:
            text[0] = Text(<const uint8_t*>start, size, guard_map(start, size), 0)
            if text.slot >= 0:
                return True
            munmap(start, size)
    return read_text(text, descriptor, 0, size, space)


cdef bint unload_text(Text* text, int descriptor, FileStamp stamp) noexcept nogil:
    """Says whether what was seen can be trusted: truncation shows under a map as zeros, with or without a signal."""
    cdef struct_stat status
    if text.slot < 0:
        return True
    cdef bint faulted = unguard_map(text.slot)
    munmap(<void*>text.data, text.size)
    if faulted or fstat(descriptor, &status) != 0:
        return False
    # A log that is being appended to never holds still, and what was mapped of it is intact.
    return status.st_size > stamp.size or same_stamp(stamp_of(&status), stamp)


cdef inline void touch_bytes(Text* text, Py_ssize_t size) noexcept nogil:
    """Hands mapped pages back now and then, so that memory does not grow with the file."""
    text.touched += size
    if text.touched >= RESIDENT_BYTES and text.slot >= 0:
        madvise(<void*>text.data, text.size, MADV_DONTNEED)
        text.touched = 0


cdef Py_ssize_t line_end(Text* text, Py_ssize_t at) noexcept nogil:
    """Where the next LF is, or else the text's end."""
    cdef const uint8_t* found
    while at < text.size:
        found = <const uint8_t*>memchr(text.data + at, LF, min(text.size - at, <Py_ssize_t>WINDOW))
        if found:
            touch_bytes(text, found - text.data - at)
            return found - text.data
        at += WINDOW
        touch_bytes(text, WINDOW)
    return text.size


cdef Py_ssize_t line_start(Text* text, Py_ssize_t floor, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t near = max(floor, at - 256)
    while True:
        while at > near:
            if text.data[at - 1] == LF:
                return at
            at -= 1
        while at - 4096 > floor and memchr(text.data + at - 4096, LF, 4096) == NULL:
            at -= 4096
            touch_bytes(text, 4096)
        if at <= floor:
            return floor
        near = max(floor, at - 4096)


cdef int64_t count_lines(Text* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef int64_t count = 0
    cdef Py_ssize_t size
    while start < end:
        size = min(end - start, <Py_ssize_t>WINDOW)
        count += simd.count_class(text.data + start, size, &NEWLINES)
        start += size
        touch_bytes(text, size)
    return count


cdef bint is_ascii_text(Text* text) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at < text.size and is_ascii(text.data + at, min(text.size - at, <Py_ssize_t>WINDOW)):
        at += WINDOW
        touch_bytes(text, WINDOW)
    return at >= text.size
