# Listing many directories in one stretch without the GIL.

cdef enum EntryKind:
    REGULAR
    DIRECTORY
    OTHER
    ENTRY_KINDS

cdef struct Listed:
    int error
    FileStamp stamp
    uint64_t device
    # Where each kind's name list starts in the shared buffer, and where the last one ends.
    Py_ssize_t edges[ENTRY_KINDS + 1]


cdef EntryKind kind_of(int directory, const dirent* entry) noexcept nogil:
    cdef struct_stat status
    if entry.d_type != DT_UNKNOWN:
        return REGULAR if entry.d_type == DT_REG else DIRECTORY if entry.d_type == DT_DIR else OTHER
    if fstatat(directory, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) != 0:
        return OTHER
    return REGULAR if S_ISREG(status.st_mode) else DIRECTORY if S_ISDIR(status.st_mode) else OTHER


cdef int read_entries(int root, const char* path, Listed* listed, Buffer* kinds) noexcept nogil:
    """Appends each name to its kind's buffer; returns an errno or 0."""
    global errno
    cdef int directory = open_beneath(root, path, DIRECTORY_FLAGS), error
    cdef struct_stat status
    cdef dirent* entry
    if directory < 0:
        return -directory
    cdef DIR* stream = fdopendir(directory) if fstat(directory, &status) == 0 else NULL
    if stream == NULL:
        error = errno
        close(directory)
        return error
    listed.stamp, listed.device = stamp_of(&status), status.st_dev
    while True:
        errno = 0
        entry = readdir(stream)
        if entry == NULL:
            error = errno
            closedir(stream)
            return error
        if strcmp(entry.d_name, ".") != 0 and strcmp(entry.d_name, "..") != 0:
            append_name(&kinds[<int>kind_of(directory, entry)], entry.d_name)


cdef void list_all(int root, const char* path, const char* end, Buffer* results, Buffer* names) noexcept nogil:
    cdef Buffer kinds[ENTRY_KINDS]
    cdef Buffer ordered = Buffer(NULL, 0, 0, False)
    cdef Listed listed
    cdef Py_ssize_t kind, index
    memset(kinds, 0, sizeof(kinds))
    while path < end:
        listed.error = read_entries(root, path, &listed, kinds)
        listed.edges[0] = names.size
        for kind in range(<int>ENTRY_KINDS):
            for index in range(sort_names(<const char*>kinds[kind].data, kinds[kind].size, &ordered)):
                append_name(names, (<const char**>ordered.data)[index])
            listed.edges[kind + 1], kinds[kind].size = names.size, 0
        append(results, &listed, sizeof(listed))
        path += strlen(path) + 1
    for kind in range(<int>ENTRY_KINDS):
        results.failed |= kinds[kind].failed | ordered.failed | names.failed
        release(&kinds[kind])
    release(&ordered)


cdef list split_names(const char* name, const char* end):
    cdef list names = []
    while name < end:
        names.append(<bytes>name)
        name += strlen(name) + 1
    return names


def list_directories(root, paths):
    cdef Owned results = Owned(), found = Owned()
    cdef bytes joined = b"\0".join([*paths, b""])
    cdef const char* first = joined
    cdef Py_ssize_t index, size = len(joined)
    cdef int descriptor = root.fd
    with nogil:
        list_all(descriptor, first, first + size, &results.buffer, &found.buffer)
    if results.buffer.failed:
        raise MemoryError
    cdef const char* names = <const char*>found.buffer.data if found.buffer.data else <const char*>""
    cdef const Listed* listed
    cdef FileStamp stamp
    cdef tuple fields
    listings, Listing, Stamp, record = [], records.Listing, records.Stamp, tuple.__new__
    for index in range(results.buffer.size // <Py_ssize_t>sizeof(Listed)):
        listed = <const Listed*>results.buffer.data + index
        if listed.error:
            listings.append(listed.error)
            continue
        stamp = listed.stamp
        fields = (
            record(Stamp, (<uint64_t>stamp.inode, stamp.size, stamp.mtime_ns, stamp.ctime_ns)),
            listed.device,
            names[listed.edges[0]:listed.edges[1]],
            split_names(names + listed.edges[1], names + listed.edges[2]),
            split_names(names + listed.edges[2], names + listed.edges[3]),
        )
        listings.append(record(Listing, fields))
    return listings
