# PCRE2 without the GIL: compiling what a subject needs when it needs it, and keeping to a deadline.

cdef enum Outcome:
    NO_MATCH
    MATCH
    INTERRUPTED
    TOO_HARD

cdef enum:
    # A regex is compiled once for each mix of these that gets used.
    UNICODE = 1
    WATCHED = 2
    VARIANTS = 4
    # PCRE2's match limit bounds time only on a short subject. Past either figure a variant that calls back
    # before each item takes over, at two or three times the cost.
    SHORT_SUBJECT = 512
    QUICK_STEPS = 5000
    MATCH_MEMORY = 1 << 26
    KEPT_SCRATCH = 1 << 20

cdef struct Compiled:
    pcre2_code* code
    bint jitted

cdef struct Regex:
    const uint8_t* source
    size_t size
    uint32_t options
    bint ascii_safe, bytes_only
    void* variants[VARIANTS]

cdef struct Scratch:
    # What one thread needs to match: PCRE2's working memory, and the subject in hand.
    pcre2_match_data* match
    pcre2_match_context* context
    pcre2_jit_stack* stack
    const Limit* limit
    uint32_t callouts
    const uint8_t* subject
    Py_ssize_t size, position
    int variant
    bint after_empty
    Buffer file, unix_text, valid_text, repairs

cdef pcre2_compile_context* compile_context = pcre2_compile_context_create(NULL)
pcre2_set_newline(compile_context, PCRE2_NEWLINE_LF)


cdef pcre2_code* compile_variant(const Regex* regex, int variant, int* error, size_t* offset) noexcept nogil:
    cdef uint32_t options = regex.options | PCRE2_NEVER_BACKSLASH_C
    options |= PCRE2_UTF | PCRE2_UCP if variant & UNICODE else PCRE2_NEVER_UTF
    # PCRE2 10.47's JIT can misjudge a pattern's first characters and skip a match, as for `a?\(\w{2}`. A leading
    # callout stops it from trying; without one, subjects are short, so little is lost by forbidding it.
    options |= PCRE2_AUTO_CALLOUT if variant & WATCHED else PCRE2_NO_START_OPTIMIZE
    return pcre2_compile(regex.source, regex.size, options, error, offset, compile_context)


cdef pcre2_code* checked_code(const Regex* regex) except NULL:
    """The caller frees it. Raises ValueError(message, position) for a bad regex."""
    cdef int error
    cdef size_t offset
    cdef uint8_t message[256]
    cdef pcre2_code* code = compile_variant(regex, 0 if regex.bytes_only else UNICODE, &error, &offset)
    if code == NULL:
        pcre2_get_error_message(error, message, sizeof(message))
        raise ValueError((<char*>message).decode(), len(regex.source[:offset].decode(errors="replace")))
    return code


cdef void free_compiled(Compiled* compiled) noexcept nogil:
    if compiled:
        pcre2_code_free(compiled.code)
        free(compiled)


cdef void free_regex(Regex* regex) noexcept nogil:
    for variant in range(<int>VARIANTS):
        free_compiled(<Compiled*>regex.variants[variant])


cdef bint jit(pcre2_code* code) noexcept nogil:
    """Under `(*NO_JIT)`, compiling succeeds and makes nothing."""
    cdef size_t size = 0
    if pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0:
        pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size)
    return size > 0


cdef const Compiled* compiled_for(Regex* regex, int variant) noexcept nogil:
    """NULL, or one with no code, when it cannot be compiled."""
    cdef Compiled* compiled = <Compiled*>load_acquire(&regex.variants[variant])
    cdef int error
    cdef size_t offset
    if compiled == NULL:
        compiled = <Compiled*>malloc(sizeof(Compiled))
        if compiled:
            compiled.code = compile_variant(regex, variant, &error, &offset)
            compiled.jitted = compiled.code != NULL and jit(compiled.code)
            if not publish_once(&regex.variants[variant], compiled):
                free_compiled(compiled)
                compiled = <Compiled*>load_acquire(&regex.variants[variant])
    return compiled


cdef int on_callout(pcre2_callout_block* _block, void* data) noexcept nogil:
    cdef Scratch* scratch = <Scratch*>data
    scratch.callouts += 1
    return PCRE2_ERROR_CALLOUT if scratch.callouts % 64 == 0 and reached(scratch.limit) else 0


@cython.final
@cython.internal
cdef class Workbench:
    """Owns a Scratch, which passes from call to call so that its memory stays warm."""

    cdef Scratch scratch

    def __cinit__(self):
        self.scratch.match = pcre2_match_data_create(1, NULL)
        self.scratch.context = pcre2_match_context_create(NULL)
        if self.scratch.match == NULL or self.scratch.context == NULL:
            raise MemoryError
        self.scratch.stack = pcre2_jit_stack_create(1 << 15, MATCH_MEMORY, NULL)
        pcre2_jit_stack_assign(self.scratch.context, NULL, self.scratch.stack)
        pcre2_set_heap_limit(self.scratch.context, MATCH_MEMORY >> 10)
        pcre2_set_callout(self.scratch.context, on_callout, &self.scratch)

    def __dealloc__(self):
        pcre2_match_data_free(self.scratch.match)
        pcre2_match_context_free(self.scratch.context)
        pcre2_jit_stack_free(self.scratch.stack)
        release(&self.scratch.file)
        release(&self.scratch.unix_text)
        release(&self.scratch.valid_text)
        release(&self.scratch.repairs)


cdef list idle_workbenches = []


cdef Workbench borrow_workbench(const Limit* limit):
    cdef Workbench bench = idle_workbenches.pop() if idle_workbenches else Workbench()
    bench.scratch.limit = limit
    return bench


cdef int return_workbench(Workbench bench) except -1:
    cdef Scratch* used = &bench.scratch
    if used.unix_text.failed or used.valid_text.failed or used.repairs.failed:
        raise MemoryError
    held = used.file.capacity + used.unix_text.capacity + used.valid_text.capacity + used.repairs.capacity
    if held <= KEPT_SCRATCH and len(idle_workbenches) < 64:
        idle_workbenches.append(bench)
    return 0


cdef inline int character_length(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Of the UTF-8 character that `data` starts with; 0 if it is not one."""
    cdef uint8_t lead = data[0]
    if lead < 0x80:
        return 1
    cdef int index, length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC2 or lead > 0xF4 or length > size:
        return 0
    if data[1] < (0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80):
        return 0
    if data[1] > (0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF):
        return 0
    for index in range(2, length):
        if data[index] & 0xC0 != 0x80:
            return 0
    return length


cdef void set_subject(Scratch* scratch, const Regex* regex, const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """The regex sees what a reader is shown: U+FFFD for each byte that is not UTF-8."""
    cdef Py_ssize_t at = 0, length
    cdef Buffer* valid = &scratch.valid_text
    cdef bint plain = regex.bytes_only or is_ascii(data, size)
    scratch.position, scratch.after_empty, scratch.repairs.size = 0, False, 0
    scratch.variant = 0 if plain and regex.ascii_safe else UNICODE
    scratch.subject, scratch.size = data, size
    if plain:
        return
    # Checked in a copy: PCRE2 trusts it to be valid, and a mapped file could change meanwhile.
    valid.size = 0
    append(valid, data, size)
    while at < valid.size:
        length = character_length(valid.data + at, valid.size - at)
        if length == 0:
            append_number(&scratch.repairs, at + scratch.repairs.size // 4)
        at += length or 1
    if scratch.repairs.size and reserve(valid, size + scratch.repairs.size // 4):
        widen_repairs(valid, <const int64_t*>scratch.repairs.data, scratch.repairs.size // 8)
    scratch.subject = <const uint8_t*>valid.data if valid.data else data
    scratch.size = 0 if valid.failed or scratch.repairs.failed else valid.size


cdef void widen_repairs(Buffer* text, const int64_t* repairs, Py_ssize_t count) noexcept nogil:
    """Writes U+FFFD's three bytes at each of `repairs`, which count in the widened text."""
    cdef Py_ssize_t target = text.size + 2 * count
    text.size = target
    while count:
        target -= 1
        if target == repairs[count - 1] + 2:
            target, count = target - 2, count - 1
            memcpy(text.data + target, b"\xef\xbf\xbd", 3)
        else:
            text.data[target] = text.data[target - 2 * count]


cdef Py_ssize_t match_edge(const Scratch* scratch, int index) noexcept nogil:
    """An entry of the last match's spans as an offset in the original bytes, or -1."""
    cdef size_t edge = pcre2_get_ovector_pointer(<pcre2_match_data*>scratch.match)[index]
    return -1 if edge == PCRE2_UNSET else <Py_ssize_t>edge - 2 * count_below(&scratch.repairs, edge)


cdef inline int run_code(Scratch* scratch, const Compiled* compiled, uint32_t steps) noexcept nogil:
    cdef uint32_t options = PCRE2_NO_UTF_CHECK | (PCRE2_NOTEMPTY_ATSTART if scratch.after_empty else 0)
    if compiled == NULL or compiled.code == NULL:
        return PCRE2_ERROR_MATCHLIMIT
    pcre2_set_match_limit(scratch.context, steps)
    return (pcre2_jit_match if compiled.jitted else pcre2_match)(
        compiled.code, scratch.subject, scratch.size, scratch.position, options, scratch.match, scratch.context
    )


cdef Outcome next_match(Scratch* scratch, Regex* regex) noexcept nogil:
    """Finds the subject's next match; `match_edge` then says where."""
    cdef int result = PCRE2_ERROR_MATCHLIMIT
    cdef const Compiled* watched
    if reached(scratch.limit):
        return INTERRUPTED
    if scratch.size <= SHORT_SUBJECT:
        result = run_code(scratch, compiled_for(regex, scratch.variant), QUICK_STEPS)
    if result == PCRE2_ERROR_MATCHLIMIT:
        watched = compiled_for(regex, scratch.variant | WATCHED)
        if watched and watched.code:
            result = run_code(scratch, watched, UINT32_MAX)
        else:
            # With callouts a very long pattern outgrows PCRE2's limit on compiled size.
            result = run_code(scratch, compiled_for(regex, scratch.variant), 200 * QUICK_STEPS)
    if result < 0:
        return NO_MATCH if result == PCRE2_ERROR_NOMATCH else INTERRUPTED if result == PCRE2_ERROR_CALLOUT else TOO_HARD
    cdef size_t* span = pcre2_get_ovector_pointer(scratch.match)
    scratch.position, scratch.after_empty = span[1], span[0] >= span[1]
    return MATCH
