# One pass over one text: selecting lines and giving them their context.
#
# Positions are byte offsets in the text. A line is its start and the position of its LF.

cdef enum Progress:
    GOING
    # The batch is full or the time is up; `resume` says where to go on.
    PAUSED
    # One match was all that was asked for.
    SATISFIED

cdef int REPORT_LINES = records.Report.LINES, REPORT_MATCHES = records.Report.MATCHES
cdef int REPORT_FILES = records.Report.FILES

cdef struct Pattern:
    Regex regex
    Finder finder
    bint exact, multiline, has_barriers
    uint8_t is_barrier[256]

cdef struct Hit:
    # A matching line, and the match in it.
    Py_ssize_t start, end, first, last

cdef struct Scan:
    Pattern* pattern
    Scratch* scratch
    Buffer* columns
    int report
    bint invert, binary_as_text, ascii_only
    Py_ssize_t before, after, clip, output_limit

    # Of the file in hand.
    Position place, resume
    Progress progress
    int64_t count
    bint gave_up

    # Of the text in hand, which starts at `base` in its file. The line at `counted` has the number `number`.
    Text* text
    int64_t base, number
    Py_ssize_t start, counted
    # Lines from `shown` on have no row yet; `owed` of them are context after a match.
    Py_ssize_t shown, owed
    # The piece of a line that the regex has as its subject.
    Py_ssize_t piece, piece_end
    # In multiline mode, the match in hand.
    Py_ssize_t span_first, span_last
    bint out_of_spans


cdef inline int64_t number_at(Scan* scan, Py_ssize_t line) noexcept nogil:
    scan.number += count_lines(scan.text, scan.counted, line)
    scan.counted = line
    return scan.number


cdef inline void interrupt(Scan* scan) noexcept nogil:
    scan.progress, scan.resume = PAUSED, Position(scan.base + scan.counted, scan.number, 0)


cdef inline Py_ssize_t content_end(const Scan* scan, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return end - (start < end < scan.text.size and scan.text.data[end - 1] == CR and not scan.pattern.multiline)


cdef Py_ssize_t lines_back(Scan* scan, Py_ssize_t at, Py_ssize_t count, Py_ssize_t floor) noexcept nogil:
    while count > 0 and at > floor:
        at, count = line_start(scan.text, scan.start, at - 1), count - 1
    return at


cdef inline bint confirm(Scan* scan) noexcept nogil:
    """Moves to the subject's next match."""
    cdef Outcome outcome = next_match(scan.scratch, &scan.pattern.regex)
    if outcome == INTERRUPTED:
        interrupt(scan)
    scan.gave_up |= outcome == TOO_HARD
    return outcome == MATCH


cdef inline Found next_needle(Scan* scan, Py_ssize_t at, Py_ssize_t until) noexcept nogil:
    cdef Found found = find_needle(&scan.pattern.finder, scan.text, at, until, scan.scratch.limit)
    if found.at == STOPPED:
        interrupt(scan)
    return found


cdef void take_piece(Scan* scan, const Hit* line, Py_ssize_t needle) noexcept nogil:
    """Gives the regex a short line whole, and of a long one only the part between the barriers round a needle.

    The barriers themselves stay in, so that anchors and word boundaries see what they would in the line.
    """
    cdef const uint8_t* data = scan.text.data
    cdef Py_ssize_t start = line.start, end = content_end(scan, line.start, line.end)
    scan.piece, scan.piece_end = start, end
    if scan.pattern.has_barriers and end - start > SHORT_SUBJECT:
        scan.piece, scan.piece_end = max(needle - 1, start), min(needle + 1, end)
        while scan.piece > start and not scan.pattern.is_barrier[data[scan.piece]]:
            scan.piece -= 1
        while scan.piece_end < end and not scan.pattern.is_barrier[data[scan.piece_end - 1]]:
            scan.piece_end += 1
    set_subject(scan.scratch, &scan.pattern.regex, data + scan.piece, scan.piece_end - scan.piece)


cdef inline bint confirm_in_line(Scan* scan, Hit* hit) noexcept nogil:
    """Moves to the line's next match."""
    cdef Py_ssize_t needle, end = content_end(scan, hit.start, hit.end)
    while not confirm(scan):
        if scan.piece_end >= end or scan.progress != GOING:
            return False
        needle = next_needle(scan, scan.piece_end, end).at
        if needle < 0:
            return False
        take_piece(scan, hit, needle)
    hit.first, hit.last = scan.piece + match_edge(scan.scratch, 0), scan.piece + match_edge(scan.scratch, 1)
    return True


cdef bint next_line_hit(Scan* scan, Py_ssize_t at, Py_ssize_t until, Hit* hit) noexcept nogil:
    cdef Found found
    while scan.progress == GOING:
        found = next_needle(scan, at, until)
        if found.at < 0:
            break
        hit.start, hit.end = line_start(scan.text, at, found.at), line_end(scan.text, found.at)
        if found.is_first and scan.pattern.exact and scan.report != REPORT_MATCHES:
            hit.first = found.at
            return True
        take_piece(scan, hit, found.at)
        if confirm_in_line(scan, hit):
            return True
        at = hit.end + 1
    return False


cdef bint next_span(Scan* scan) noexcept nogil:
    scan.out_of_spans = scan.out_of_spans or not confirm(scan)
    if not scan.out_of_spans:
        scan.span_first, scan.span_last = match_edge(scan.scratch, 0), match_edge(scan.scratch, 1)
    return not scan.out_of_spans


cdef bint next_multiline_hit(Scan* scan, Py_ssize_t at, Hit* hit) noexcept nogil:
    while scan.span_first < at and scan.span_last <= at:
        if not next_span(scan):
            return False
    hit.first = max(scan.span_first, at)
    hit.start, hit.end = line_start(scan.text, at, hit.first), line_end(scan.text, hit.first)
    hit.last = min(scan.span_last, hit.end)
    return hit.start < scan.text.size


cdef bint another_in_line(Scan* scan, Hit* hit) noexcept nogil:
    if not scan.pattern.multiline:
        return confirm_in_line(scan, hit)
    if scan.span_last > hit.end or not next_span(scan) or scan.span_first > hit.end:
        return False
    hit.first, hit.last = scan.span_first, min(scan.span_last, hit.end)
    return True


cdef void emit(Scan* scan, Py_ssize_t line, char mark, Py_ssize_t start, Py_ssize_t end, Py_ssize_t at,
               int64_t nth) noexcept nogil:
    if scan.progress != GOING or line < scan.counted:
        return
    cdef int64_t number = number_at(scan, line)
    if number < scan.place.line or (number == scan.place.line and nth < scan.place.matches):
        return
    if weight_of(scan.columns) >= scan.output_limit:
        scan.progress, scan.resume = PAUSED, Position(scan.base + line, number, nth)
        return
    if scan.clip and end - start > scan.clip:
        append_clipped(scan.columns + LINES, scan.text.data, start, end, at, scan.clip)
    else:
        append(scan.columns + LINES, scan.text.data + start, end - start)
    add_row(scan.columns, number, scan.base + line, mark)


cdef inline void emit_line(Scan* scan, Py_ssize_t start, Py_ssize_t end, char mark, Py_ssize_t at) noexcept nogil:
    emit(scan, start, mark, start, content_end(scan, start, end), at, 0)
    scan.shown = end + 1


cdef inline void pay_context(Scan* scan, Py_ssize_t until) noexcept nogil:
    while scan.owed and scan.shown < until and scan.progress == GOING:
        emit_line(scan, scan.shown, line_end(scan.text, scan.shown), c"-", scan.shown)
        scan.owed -= 1


cdef void select_line(Scan* scan, Hit* hit) noexcept nogil:
    cdef Py_ssize_t at
    cdef int64_t nth = 0
    if scan.report == REPORT_LINES:
        pay_context(scan, hit.start)
        at = lines_back(scan, hit.start, scan.before, scan.shown)
        while at < hit.start:
            emit_line(scan, at, line_end(scan.text, at), c"-", at)
            at = scan.shown
        emit_line(scan, hit.start, hit.end, c":", hit.first)
        scan.owed = scan.after
    elif scan.report == REPORT_MATCHES:
        while True:
            if hit.last > hit.first:
                emit(scan, hit.start, c":", hit.first, hit.last, hit.first, nth)
                nth += 1
            if scan.invert or scan.progress != GOING or not another_in_line(scan, hit):
                break
    else:
        scan.count += 1
        if scan.report == REPORT_FILES:
            scan.progress = SATISFIED
        elif scan.count % 4096 == 0 and reached(scan.scratch.limit):
            # The finder polls only while it finds nothing.
            interrupt(scan)


cdef void select_between(Scan* scan, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Hit line
    while start < end and scan.progress == GOING:
        line = Hit(start, line_end(scan.text, start), start, start)
        select_line(scan, &line)
        start = line.end + 1


cdef Text without_crs(const uint8_t* data, Py_ssize_t size, Buffer* space) noexcept nogil:
    """So that a pattern's `\\n` also matches where lines end in CRLF."""
    cdef const uint8_t* end = data + size
    cdef const uint8_t* found = <const uint8_t*>memmem(data, size, b"\r\n", 2)
    if found == NULL:
        return text_in_memory(data, size)
    space.size = 0
    while found:
        append(space, data, found - data)
        data = found + 1
        found = <const uint8_t*>memmem(data, end - data, b"\r\n", 2)
    append(space, data, end - data)
    return text_in_memory(space.data, space.size)


cdef void begin_multiline(Scan* scan, Text* whole) noexcept nogil:
    """Matches may begin anywhere above the place, so the pass starts from the top."""
    cdef Found found = find_needle(&scan.pattern.finder, scan.text, scan.start, scan.text.size, NULL)
    scan.out_of_spans, scan.span_first, scan.span_last = found.at < 0, -1, -1
    if scan.invert or not scan.out_of_spans:
        whole[0] = without_crs(scan.text.data + scan.start, scan.text.size - scan.start, &scan.scratch.unix_text)
        set_subject(scan.scratch, &scan.pattern.regex, whole.data, whole.size)
        scan.text, scan.start = whole, 0
    scan.counted, scan.number = scan.start, 1


cdef void scan_lines(Scan* scan, Text* text, int64_t base, int64_t number) noexcept nogil:
    """Scans whole lines that begin at offset `base` of their file, with line `number`."""
    cdef Text whole
    cdef Hit hit
    cdef Py_ssize_t at, until
    cdef bint found
    scan.text, scan.base = text, base
    scan.start = utf8_bom(text.data, text.size) if base == 0 else 0
    scan.counted = min(max(scan.place.offset - base, scan.start), text.size)
    scan.number = scan.place.line if scan.place.offset >= base else number
    if scan.pattern.multiline:
        begin_multiline(scan, &whole)
    scan.shown, scan.owed = scan.counted, 0
    # Starting early finds the matches whose context reaches past the place.
    at = lines_back(scan, scan.counted, scan.after, scan.start)
    while at < scan.text.size and scan.progress == GOING:
        until = scan.text.size
        if scan.pattern.multiline:
            found = next_multiline_hit(scan, at, &hit)
        else:
            if scan.invert and until - at > WINDOW:
                # Else every page of a long run without a match would search to that run's end.
                until = min(until, line_end(scan.text, at + WINDOW) + 1)
                if reached(scan.scratch.limit):
                    interrupt(scan)
            found = next_line_hit(scan, at, until, &hit)
        if scan.invert:
            select_between(scan, at, hit.start if found else until)
        elif found:
            select_line(scan, &hit)
        at = hit.end + 1 if found else until
    pay_context(scan, scan.text.size)
