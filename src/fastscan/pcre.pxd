# The part of PCRE2's 8-bit interface that the kernel uses.

from libc.stdint cimport uint8_t, uint32_t


cdef extern from "pcre2.h" nogil:
    ctypedef struct pcre2_code
    ctypedef struct pcre2_compile_context
    ctypedef struct pcre2_match_context
    ctypedef struct pcre2_match_data
    ctypedef struct pcre2_jit_stack
    ctypedef struct pcre2_callout_block

    const uint32_t PCRE2_ANCHORED, PCRE2_ENDANCHORED, PCRE2_AUTO_CALLOUT, PCRE2_DOTALL, PCRE2_MULTILINE
    const uint32_t PCRE2_NEVER_BACKSLASH_C, PCRE2_NEVER_UTF, PCRE2_ALT_CIRCUMFLEX, PCRE2_UCP, PCRE2_UTF
    const uint32_t PCRE2_NOTEMPTY_ATSTART, PCRE2_NO_UTF_CHECK, PCRE2_JIT_COMPLETE, PCRE2_NEWLINE_LF
    const uint32_t PCRE2_INFO_CAPTURECOUNT, PCRE2_INFO_NAMECOUNT, PCRE2_INFO_NAMEENTRYSIZE, PCRE2_INFO_NAMETABLE
    const uint32_t PCRE2_INFO_JITSIZE, PCRE2_NO_START_OPTIMIZE
    const int PCRE2_ERROR_NOMATCH, PCRE2_ERROR_MATCHLIMIT, PCRE2_ERROR_CALLOUT
    const size_t PCRE2_UNSET

    pcre2_compile_context* pcre2_compile_context_create(void* allocator)
    int pcre2_set_newline(pcre2_compile_context* context, uint32_t convention)
    pcre2_code* pcre2_compile(
        const uint8_t* pattern, size_t size, uint32_t options, int* error, size_t* offset,
        pcre2_compile_context* context
    )
    int pcre2_jit_compile(pcre2_code* code, uint32_t options)
    int pcre2_pattern_info(const pcre2_code* code, uint32_t what, void* answer)
    int pcre2_get_error_message(int error, uint8_t* message, size_t size)
    void pcre2_code_free(pcre2_code* code)

    pcre2_match_context* pcre2_match_context_create(void* allocator)
    int pcre2_set_match_limit(pcre2_match_context* context, uint32_t limit)
    int pcre2_set_heap_limit(pcre2_match_context* context, uint32_t kibibytes)
    int pcre2_set_callout(
        pcre2_match_context* context, int (*callout)(pcre2_callout_block*, void*) noexcept nogil, void* data
    )
    void pcre2_match_context_free(pcre2_match_context* context)
    pcre2_jit_stack* pcre2_jit_stack_create(size_t first, size_t most, void* allocator)
    void pcre2_jit_stack_assign(pcre2_match_context* context, void* callback, void* stack)
    void pcre2_jit_stack_free(pcre2_jit_stack* stack)

    pcre2_match_data* pcre2_match_data_create(uint32_t pairs, void* allocator)
    uint32_t pcre2_get_ovector_count(pcre2_match_data* match)
    size_t* pcre2_get_ovector_pointer(pcre2_match_data* match)
    void pcre2_match_data_free(pcre2_match_data* match)
    int pcre2_match(
        const pcre2_code* code, const uint8_t* subject, size_t size, size_t start, uint32_t options,
        pcre2_match_data* match, pcre2_match_context* context
    )
    int pcre2_jit_match(
        const pcre2_code* code, const uint8_t* subject, size_t size, size_t start, uint32_t options,
        pcre2_match_data* match, pcre2_match_context* context
    )
