# Classes of bytes, and the judgements that come down to counting one.

cdef enum:
    LF = 10
    CR = 13

cdef enum Content:
    TEXT
    BINARY
    ENCODED

cdef Simd simd = choose_simd(os.fsencode(os.environ.get("FILELENS_SIMD", "")))
cdef Py_ssize_t SNIFF_BYTES = records.SNIFF_BYTES


cdef ByteClass byte_class(bytes members):
    cdef ByteClass result
    cdef uint8_t byte
    memset(&result, 0, sizeof(result))
    for byte in members:
        if byte < 128:
            result.ascii[byte & 15] |= 1 << (byte >> 4)
        else:
            result.high = 0x80
    return result


cdef ByteClass NEWLINES = byte_class(b"\n")
cdef ByteClass HIGH_BYTES = byte_class(b"\x80")
cdef ByteClass CONTROLS = byte_class(bytes([*range(8), *range(14, 27), *range(28, 32), 127]))


cdef inline bint is_ascii(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    return simd.count_class(data, size, &HIGH_BYTES) == 0


cdef inline Py_ssize_t utf8_bom(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    return 3 if size >= 3 and memcmp(data, b"\xef\xbb\xbf", 3) == 0 else 0


cdef Content sniff(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    if size >= 2 and (memcmp(data, b"\xff\xfe", 2) == 0 or memcmp(data, b"\xfe\xff", 2) == 0):
        return ENCODED
    size = min(size, SNIFF_BYTES)
    cdef Py_ssize_t controls = 0 if utf8_bom(data, size) else simd.count_class(data, size, &CONTROLS)
    return BINARY if controls and (controls * 10 > size * 3 or memchr(data, 0, size)) else TEXT


def is_binary(bytes head not None):
    return sniff(head, len(head)) == BINARY
