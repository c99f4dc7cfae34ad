# A growing array of bytes that needs no GIL. Running out of memory is remembered, and raised at the edge.

cdef struct Buffer:
    uint8_t* data
    Py_ssize_t size, capacity
    bint failed


cdef bint reserve(Buffer* buffer, Py_ssize_t capacity) noexcept nogil:
    if buffer.data and capacity <= buffer.capacity:
        return True
    capacity = max(capacity, 2 * buffer.capacity, 256)
    cdef void* grown = realloc(buffer.data, capacity)
    if grown == NULL:
        buffer.failed = True
        return False
    buffer.data, buffer.capacity = <uint8_t*>grown, capacity
    return True


cdef inline void append(Buffer* buffer, const void* data, Py_ssize_t size) noexcept nogil:
    if size and (buffer.size + size <= buffer.capacity or reserve(buffer, buffer.size + size)):
        memcpy(buffer.data + buffer.size, data, size)
        buffer.size += size


cdef inline void append_byte(Buffer* buffer, uint8_t byte) noexcept nogil:
    append(buffer, &byte, 1)


cdef inline void append_number(Buffer* buffer, int64_t number) noexcept nogil:
    append(buffer, &number, sizeof(number))


cdef inline void append_name(Buffer* buffer, const char* name) noexcept nogil:
    append(buffer, name, strlen(name) + 1)


cdef inline Py_ssize_t count_below(const Buffer* numbers, int64_t bound) noexcept nogil:
    """How many of these rising numbers are less than `bound`."""
    cdef Py_ssize_t low = 0, high = numbers.size // 8, middle
    while low < high:
        middle = (low + high) // 2
        if (<const int64_t*>numbers.data)[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


cdef void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    memset(buffer, 0, sizeof(Buffer))


cdef bytes to_bytes(const Buffer* buffer):
    if buffer.failed:
        raise MemoryError
    return PyBytes_FromStringAndSize(<const char*>buffer.data, buffer.size)


cdef list to_numbers(const Buffer* buffer):
    if buffer.failed:
        raise MemoryError
    return [(<const int64_t*>buffer.data)[index] for index in range(buffer.size // 8)]


@cython.final
@cython.internal
cdef class Owned:
    """A buffer that is freed however its function ends."""

    cdef Buffer buffer

    def __dealloc__(self):
        release(&self.buffer)


cdef int compare_names(const void* left, const void* right) noexcept nogil:
    return strcmp((<const char**>left)[0], (<const char**>right)[0])


cdef Py_ssize_t sort_names(const char* names, Py_ssize_t size, Buffer* pointers) noexcept nogil:
    """Fills `pointers` with a name list's names in byte order, and counts them."""
    cdef const char* name = names
    cdef const char* previous = ""
    cdef bint in_order = True
    pointers.size = 0
    while name < names + size:
        append(pointers, &name, sizeof(name))
        in_order = in_order and strcmp(previous, name) <= 0
        previous = name
        name += strlen(name) + 1
    if not in_order and pointers.size:
        qsort(pointers.data, pointers.size // sizeof(name), sizeof(name), compare_names)
    return pointers.size // sizeof(name)
