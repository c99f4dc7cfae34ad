# A batch in the making: its columns, and clipping long lines into them.

cdef enum:
    # What a row weighs against the output limit, besides its text and LF.
    ROW_COST = 15

cdef enum Column:
    PATHS
    ROW_COUNTS
    NUMBERS
    OFFSETS
    MARKS
    LINES
    TROUBLES
    COLUMNS

cdef struct Position:
    int64_t offset, line, matches

cdef bytes ELLIPSIS = records.ELLIPSIS
cdef const char* ellipsis = ELLIPSIS


cdef inline bint begins_character(uint8_t byte) noexcept nogil:
    return byte & 0xC0 != 0x80


cdef Py_ssize_t after_characters(const uint8_t* data, Py_ssize_t at, Py_ssize_t end, Py_ssize_t count) noexcept nogil:
    while at < end:
        count -= begins_character(data[at])
        if count < 0:
            break
        at += 1
    return at


cdef void append_clipped(Buffer* lines, const uint8_t* data, Py_ssize_t start, Py_ssize_t end, Py_ssize_t at,
                         Py_ssize_t clip) noexcept nogil:
    """A quarter of the window lies before `at`."""
    cdef Py_ssize_t low = max(start, at - 4 * clip - 4), high = min(end, at + 4 * clip + 4), first = low, lead = 0
    cdef Py_ssize_t last = after_characters(data, low, high, clip)
    if low > start or last < end:
        while at > low and lead <= clip // 4:
            at -= 1
            if begins_character(data[at]):
                lead += 1
                first = at if lead == clip // 4 else first
        first = first if lead > clip // 4 else low
        last = after_characters(data, first, high, clip)
    if first > start:
        append(lines, ellipsis, strlen(ellipsis))
    append(lines, data + first, last - first)
    if last < end:
        append(lines, ellipsis, strlen(ellipsis))


@cython.final
@cython.internal
cdef class Rows:
    cdef Buffer columns[COLUMNS]
    cdef Py_ssize_t filed, binary, scanned

    def __dealloc__(self):
        for column in range(<int>COLUMNS):
            release(&self.columns[column])

    cdef batch(self, Py_ssize_t next_target, Position place):
        cdef Buffer* columns = self.columns
        troubles = to_numbers(columns + TROUBLES)
        return records.Batch(
            to_bytes(columns + PATHS),
            to_numbers(columns + ROW_COUNTS),
            to_numbers(columns + NUMBERS),
            memoryview(to_bytes(columns + OFFSETS)).cast("q"),
            to_bytes(columns + MARKS).decode("ascii"),
            to_bytes(columns + LINES),
            [(troubles[at], records.Trouble(troubles[at + 1])) for at in range(0, len(troubles), 2)],
            self.binary,
            self.scanned,
            next_target,
            records.Place(place.offset, place.line, place.matches),
        )

    cdef void add_trouble(self, Py_ssize_t target, int trouble) noexcept nogil:
        append_number(&self.columns[<int>TROUBLES], target)
        append_number(&self.columns[<int>TROUBLES], trouble)

    cdef void end_file(self, const char* path) noexcept nogil:
        cdef Py_ssize_t count = self.columns[<int>MARKS].size
        if count > self.filed:
            append_name(&self.columns[<int>PATHS], path)
            append_number(&self.columns[<int>ROW_COUNTS], count - self.filed)
            self.filed = count

    cdef void drop_file(self, Py_ssize_t text_size) noexcept nogil:
        """Takes back the rows of the file in hand; `text_size` is how long LINES was before it."""
        self.columns[<int>NUMBERS].size = self.columns[<int>OFFSETS].size = 8 * self.filed
        self.columns[<int>MARKS].size, self.columns[<int>LINES].size = self.filed, text_size


cdef inline Py_ssize_t weight_of(const Buffer* columns) noexcept nogil:
    return columns[<int>LINES].size + ROW_COST * columns[<int>MARKS].size


cdef inline void add_row(Buffer* columns, int64_t number, int64_t offset, char mark) noexcept nogil:
    """Ends the row whose text has just been appended to LINES."""
    append_byte(columns + LINES, LF)
    append_number(columns + NUMBERS, number)
    append_number(columns + OFFSETS, offset)
    append_byte(columns + MARKS, mark)
