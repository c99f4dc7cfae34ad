# The flag and deadline that long work polls without the GIL.

cdef struct Limit:
    uint64_t deadline_ns
    const Limit* parent


cdef inline int64_t now_ns() noexcept nogil:
    cdef timespec now
    clock_gettime(CHEAP_CLOCK, &now)
    return <int64_t>now.tv_sec * 1_000_000_000 + now.tv_nsec


cdef inline bint reached(const Limit* limit) noexcept nogil:
    cdef int64_t deadline_ns
    while limit:
        deadline_ns = load_relaxed(&limit.deadline_ns)
        if deadline_ns != INT64_MAX and now_ns() >= deadline_ns:
            return True
        limit = limit.parent
    return False


@cython.final
cdef class Stop:
    cdef Limit limit
    cdef Stop parent

    def __cinit__(self, seconds=None, Stop parent=None):
        self.parent = parent
        self.limit.parent = &parent.limit if parent is not None else NULL
        self.limit.deadline_ns = INT64_MAX
        if seconds is not None:
            self.set(seconds)

    def set(self, double after=0):
        cdef uint64_t deadline_ns = now_ns() + <int64_t>(min(after, 1e9) * 1e9) if after > 0 else 0
        store_relaxed(&self.limit.deadline_ns, min(deadline_ns, self.limit.deadline_ns))

    def is_set(self):
        return reached(&self.limit)
