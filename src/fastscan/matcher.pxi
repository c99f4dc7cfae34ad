# The Matcher: takes files and texts to `scan_lines`, and their rows back to Python.

cdef enum:
    # How often a file that changes under its map is tried.
    ATTEMPTS = 3
    FINE = 0

cdef int UNREADABLE = records.Trouble.UNREADABLE, NEEDS_DECODING = records.Trouble.ENCODED
cdef int GAVE_UP = records.Trouble.GAVE_UP
cdef Position TOP = Position(0, 1, 0)


cdef inline void begin_file(Scan* scan, Position place) noexcept nogil:
    scan.place, scan.progress, scan.count, scan.gave_up = place, GOING, 0, False


cdef void finish_file(Scan* scan, Rows rows, Py_ssize_t target, const char* path, int trouble) noexcept nogil:
    if scan.count and scan.progress != PAUSED:
        add_row(scan.columns, scan.count, 0, c":")
    rows.end_file(path)
    if trouble or scan.gave_up:
        rows.add_trouble(target, trouble or GAVE_UP)


cdef int scan_ranges(Scan* scan, Rows rows, int descriptor, const Range* part, Py_ssize_t count) noexcept nogil:
    cdef Text text
    while count and scan.progress == GOING:
        if part.offset + part.size > scan.place.offset:
            if not read_text(&text, descriptor, part.offset, part.size, &scan.scratch.file):
                return UNREADABLE
            rows.scanned += text.size
            scan_lines(scan, &text, part.offset, part.line)
        part, count = part + 1, count - 1
    return FINE


cdef int scan_whole(Scan* scan, Rows rows, int descriptor, struct_stat* status) noexcept nogil:
    cdef Text text
    cdef Content content
    cdef Py_ssize_t attempt, text_size = scan.columns[<int>LINES].size
    for attempt in range(<int>ATTEMPTS):
        if not load_text(&text, descriptor, status.st_size, &scan.scratch.file, attempt > 0):
            break
        content = ENCODED if scan.ascii_only and not is_ascii_text(&text) else sniff(text.data, text.size)
        if content == TEXT or (content == BINARY and scan.binary_as_text):
            scan_lines(scan, &text, 0, 1)
            rows.scanned += text.size
        if unload_text(&text, descriptor, stamp_of(status)):
            rows.binary += content == BINARY and not scan.binary_as_text
            return NEEDS_DECODING if content == ENCODED else FINE
        rows.drop_file(text_size)
        begin_file(scan, scan.place)
        if fstat(descriptor, status) != 0:
            break
    return UNREADABLE


cdef int scan_target(Scan* scan, Rows rows, Opener* opener, Targets targets, Py_ssize_t index) noexcept nogil:
    cdef const Target* target = targets.item(index)
    cdef const char* later = targets.name(index + 3) if index + 3 < targets.count() else <const char*>""
    cdef struct_stat status
    cdef int trouble, descriptor = open_file(opener, targets.name(index), later, &status)
    if descriptor < 0:
        return FINE if is_gone(-descriptor) else UNREADABLE
    cdef bint lines_stand_alone = not (scan.before or scan.after or scan.invert or scan.pattern.multiline)
    if target.ranges and lines_stand_alone and not scan.ascii_only and same_stamp(target.stamp, stamp_of(&status)):
        trouble = scan_ranges(scan, rows, descriptor, targets.range_at(target.first_range), target.ranges)
    else:
        trouble = scan_whole(scan, rows, descriptor, &status)
    close(descriptor)
    return trouble


cdef void collect_spans(Scan* scan, Text* text, int edges, Buffer* spans) noexcept nogil:
    cdef Hit hit = Hit(0, 0, 0, 0)
    cdef Py_ssize_t edge, at = utf8_bom(text.data, text.size)
    cdef bint found
    scan.text = text
    while scan.progress == GOING:
        if scan.pattern.multiline:
            set_subject(scan.scratch, &scan.pattern.regex, text.data, text.size)
            found = confirm(scan)
        else:
            found = next_line_hit(scan, at, text.size, &hit)
        if not found:
            return
        while found:
            for index in range(edges):
                edge = match_edge(scan.scratch, index)
                append_number(spans, edge if edge < 0 else scan.piece + edge)
            found = confirm(scan) if scan.pattern.multiline else confirm_in_line(scan, &hit)
        if scan.pattern.multiline:
            return
        at = hit.end + 1


@cython.final
cdef class Matcher:
    cdef Pattern pattern
    cdef bytes source

    def __cinit__(self, program):
        self.source = program.regex.encode()
        self.pattern.regex.source, self.pattern.regex.size = self.source, len(self.source)
        self.pattern.regex.options = PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX
        self.pattern.regex.ascii_safe = program.ascii_safe
        self.pattern.exact, self.pattern.multiline = program.exact, program.multiline
        self.pattern.has_barriers = bool(program.barriers)
        for barrier in <bytes?>program.barriers:
            self.pattern.is_barrier[<uint8_t>barrier] = True
        if not program.exact:
            pcre2_code_free(checked_code(&self.pattern.regex))
        build_finder(&self.pattern.finder, program.needles, program.probes)

    def __dealloc__(self):
        free_regex(&self.pattern.regex)
        release(&self.pattern.finder.probed)
        release(&self.pattern.finder.sets)

    cdef Scan new_scan(self, Workbench bench, Rows rows, place, options) except *:
        cdef Scan scan
        memset(&scan, 0, sizeof(scan))
        scan.pattern, scan.scratch, scan.columns = &self.pattern, &bench.scratch, rows.columns
        scan.report, scan.invert, scan.before, scan.after = options[:4]
        scan.binary_as_text, scan.clip, scan.output_limit, scan.ascii_only = options[4:]
        begin_file(&scan, Position(max(place.offset, 0), place.line, place.matches))
        return scan

    def scan_files(self, root, Targets targets not None, Py_ssize_t first, Py_ssize_t end, place, options,
                   Stop stop not None):
        if not 0 <= first <= end <= targets.count():
            raise IndexError(end)
        cdef Workbench bench = borrow_workbench(&stop.limit)
        cdef Rows rows = Rows()
        cdef Scan scan = self.new_scan(bench, rows, place, options)
        cdef Opener opener = new_opener(root.fd)
        cdef int trouble = FINE
        install_bus_guard()
        with nogil:
            while first < end and trouble != NEEDS_DECODING and not reached(&stop.limit):
                trouble = scan_target(&scan, rows, &opener, targets, first)
                finish_file(&scan, rows, first, targets.name(first), trouble)
                if scan.progress == PAUSED:
                    break
                first += 1
                begin_file(&scan, TOP)
            close_opener(&opener)
        return_workbench(bench)
        return rows.batch(first, scan.resume if scan.progress == PAUSED else scan.place)

    def scan_text(self, bytes text not None, place, options, Stop stop not None):
        cdef Workbench bench = borrow_workbench(&stop.limit)
        cdef Rows rows = Rows()
        cdef Scan scan = self.new_scan(bench, rows, place, options)
        cdef Text whole = text_in_memory(text, len(text))
        with nogil:
            scan_lines(&scan, &whole, 0, 1)
            finish_file(&scan, rows, 0, "", FINE)
            rows.scanned = whole.size
        return_workbench(bench)
        return rows.batch(0, scan.resume) if scan.progress == PAUSED else rows.batch(1, TOP)

    def find_all(self, bytes text not None, Stop stop not None):
        cdef int edges = 2 * (max(self.group_numbers().values()) + 1)
        cdef Workbench bench = borrow_workbench(&stop.limit)
        cdef Rows rows = Rows()
        cdef Scan scan = self.new_scan(bench, rows, records.Place(), records.ScanOptions(records.Report.MATCHES))
        cdef Text whole = text_in_memory(text, len(text))
        cdef Owned spans = Owned()
        if pcre2_get_ovector_count(bench.scratch.match) < <uint32_t>edges // 2:
            pcre2_match_data_free(bench.scratch.match)
            bench.scratch.match = pcre2_match_data_create(edges // 2, NULL)
            if bench.scratch.match == NULL:
                raise MemoryError
        with nogil:
            collect_spans(&scan, &whole, edges, &spans.buffer)
        return_workbench(bench)
        if scan.progress != GOING or scan.gave_up:
            return None
        return list(zip(*[iter(to_numbers(&spans.buffer))] * edges))

    def group_numbers(self):
        cdef pcre2_code* code = checked_code(&self.pattern.regex)
        cdef uint32_t groups, names, entry_size, index
        cdef const uint8_t* entry
        try:
            pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &groups)
            pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &names)
            pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size)
            pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &entry)
            numbers = {str(index): index for index in range(groups + 1)}
            for _ in range(names):
                numbers[(<const char*>entry + 2).decode()] = entry[0] << 8 | entry[1]
                entry += entry_size
            return numbers
        finally:
            pcre2_code_free(code)
