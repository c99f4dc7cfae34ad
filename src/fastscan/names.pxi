# Lists of paths: filtering them by a regex, and the list of files that a scan works through.

cdef enum:
    # Giving up the GIL for less than this costs more than it frees.
    WORTH_RELEASING = 1 << 14


@cython.final
cdef class NameFilter:
    cdef Regex regex
    cdef bytes source

    def __cinit__(self, bytes regex not None, bint unicode=False):
        self.source = regex
        self.regex.source, self.regex.size = self.source, len(self.source)
        self.regex.options = PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOTALL
        self.regex.bytes_only = self.regex.ascii_safe = not unicode
        pcre2_code_free(checked_code(&self.regex))

    def __dealloc__(self):
        free_regex(&self.regex)

    cdef bint mark(self, Scratch* scratch, const char* name, const char* end, bint keep, size_t skip,
                   Buffer* marks) noexcept nogil:
        """Appends a byte for each name, 1 if it is wanted; false if the regex gave up."""
        cdef size_t length
        cdef Outcome outcome
        while name < end:
            length = strlen(name)
            set_subject(scratch, &self.regex, <const uint8_t*>name + min(skip, length), length - min(skip, length))
            outcome = next_match(scratch, &self.regex)
            if outcome != MATCH and outcome != NO_MATCH:
                return False
            append_byte(marks, (outcome == MATCH) == keep)
            name += length + 1
        return True

    cdef bytes wanted(self, const char* names, Py_ssize_t size, bint keep, size_t skip):
        cdef Stop patience = Stop(10)
        cdef Workbench bench = borrow_workbench(&patience.limit if size >= WORTH_RELEASING else NULL)
        cdef Owned marks = Owned()
        cdef bint finished
        if size >= WORTH_RELEASING:
            with nogil:
                finished = self.mark(&bench.scratch, names, names + size, keep, skip, &marks.buffer)
        else:
            finished = self.mark(&bench.scratch, names, names + size, keep, skip, &marks.buffer)
        return_workbench(bench)
        if not finished:
            raise TimeoutError("A name pattern takes too long to match")
        return to_bytes(&marks.buffer)

    def select(self, bytes names not None, bint keep=True, size_t skip=0):
        cdef const char* name = names
        cdef Owned chosen = Owned()
        cdef uint8_t mark
        for mark in self.wanted(name, len(names), keep, skip):
            if mark:
                append_name(&chosen.buffer, name)
            name += strlen(name) + 1
        return to_bytes(&chosen.buffer)


cdef struct Range:
    # Whole lines of a file, and the number of the first.
    uint32_t offset, size, line

cdef struct Target:
    Py_ssize_t path, first_range, ranges
    # With ranges, only they need scanning, so long as the file still has this stamp.
    FileStamp stamp


@cython.final
cdef class Targets:
    cdef Buffer names, items, ranges
    cdef Py_ssize_t binary

    def __init__(self, bytes paths not None):
        cdef const char* path = paths
        cdef const char* end = path + len(paths)
        while path < end:
            self.add(path)
            path += strlen(path) + 1
        self.checked()

    def __dealloc__(self):
        release(&self.names)
        release(&self.items)
        release(&self.ranges)

    cdef Targets checked(self):
        if self.names.failed or self.items.failed or self.ranges.failed:
            raise MemoryError
        return self

    cdef inline Py_ssize_t count(self) noexcept nogil:
        return self.items.size // sizeof(Target)

    cdef inline Target* item(self, Py_ssize_t target) noexcept nogil:
        return <Target*>self.items.data + target

    cdef inline const char* name(self, Py_ssize_t target) noexcept nogil:
        return <const char*>self.names.data + self.item(target).path

    cdef inline Range* range_at(self, Py_ssize_t index) noexcept nogil:
        return <Range*>self.ranges.data + index

    cdef void add(self, const char* path) noexcept nogil:
        cdef Target target = Target(self.names.size, self.ranges.size // sizeof(Range), 0, FileStamp(0, 0, 0, 0))
        append(&self.items, &target, sizeof(target))
        append_name(&self.names, path)

    cdef void narrow_last(self, FileStamp stamp, Range part) noexcept nogil:
        """Adds a range to the last target. Neighbours join, to be read in one call."""
        if self.items.failed or self.ranges.failed:
            return
        cdef Target* target = self.item(self.count() - 1)
        cdef Range* last = self.range_at(target.first_range + target.ranges - 1) if target.ranges else NULL
        if last and last.offset + last.size == part.offset and last.size + part.size <= MAP_FROM:
            last.size += part.size
        else:
            append(&self.ranges, &part, sizeof(part))
            target.stamp, target.ranges = stamp, target.ranges + 1

    def __len__(self):
        return self.count()

    def path(self, Py_ssize_t target):
        if not 0 <= target < self.count():
            raise IndexError(target)
        return <bytes>self.name(target)

    def paths(self):
        return to_bytes(&self.names)

    def known_binary(self):
        return self.binary

    def select(self, NameFilter names not None, bint keep=True, size_t skip=0):
        cdef bytes marks = names.wanted(<const char*>self.names.data, self.names.size, keep, skip)
        cdef const uint8_t* wanted = marks
        cdef Targets chosen = Targets.__new__(Targets)
        cdef Py_ssize_t target, index
        for target in range(self.count()):
            if wanted[target]:
                chosen.add(self.name(target))
                for index in range(self.item(target).ranges):
                    chosen.narrow_last(self.item(target).stamp, self.range_at(self.item(target).first_range + index)[0])
        return chosen.checked()
