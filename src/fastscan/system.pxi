# Opening, reading and stamping files beneath a root, never through a link.

cdef enum:
    LONGEST_NAME = 1024

cdef int FILE_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC
cdef int DIRECTORY_FLAGS = FILE_FLAGS | O_DIRECTORY


cdef bint probe_openat2():
    """Old kernels lack it, and container sandboxes refuse it with any errno they like."""
    if os.environ.get("FILELENS_OPENAT2") == "0":
        return False
    cdef int top = openat(-1, "/", DIRECTORY_FLAGS)
    cdef int descriptor = openat2_beneath(top, ".", DIRECTORY_FLAGS)
    close(top)
    return descriptor >= 0 and close(descriptor) == 0


cdef bint has_openat2 = probe_openat2()


cdef struct FileStamp:
    int64_t inode, size, mtime_ns, ctime_ns


cdef inline FileStamp stamp_of(const struct_stat* status) noexcept nogil:
    return FileStamp(
        status.st_ino,
        status.st_size,
        <uint64_t>status.st_mtim.tv_sec * 1_000_000_000 + status.st_mtim.tv_nsec,
        <uint64_t>status.st_ctim.tv_sec * 1_000_000_000 + status.st_ctim.tv_nsec,
    )


cdef inline bint same_stamp(FileStamp left, FileStamp right) noexcept nogil:
    return memcmp(&left, &right, sizeof(FileStamp)) == 0


cdef inline bint is_gone(int error) noexcept nogil:
    """The path no longer leads to a regular file, which is no failure to read one."""
    return error == ENOENT or error == ENOTDIR or error == ELOOP or error == ENXIO


cdef int open_by_steps(int root, const char* path, int flags) noexcept nogil:
    cdef char name[LONGEST_NAME]
    cdef int directory = root, opened
    cdef const char* slash
    cdef size_t length
    while True:
        slash = strchr(path, c"/")
        length = slash - path if slash else strlen(path)
        if length >= LONGEST_NAME:
            opened = -ENAMETOOLONG
        elif length == 2 and strncmp(path, "..", 2) == 0:
            opened = -EXDEV
        else:
            memcpy(name, path, length)
            name[length] = 0
            opened = openat(directory, name, DIRECTORY_FLAGS if slash else flags)
            opened = -errno if opened < 0 else opened
        if directory != root:
            close(directory)
        if opened < 0 or slash == NULL or slash[1] == 0:
            return opened
        directory, path = opened, slash + 1


cdef int open_beneath(int root, const char* path, int flags) noexcept nogil:
    """Returns a descriptor, or a negated errno."""
    cdef int descriptor
    if path[0] == 0:
        path = "."
    if has_openat2:
        descriptor = openat2_beneath(root, path, flags)
        if descriptor >= 0:
            return descriptor
        if errno != ENAMETOOLONG and errno != ENOSYS and errno != EPERM:
            return -errno
    return open_by_steps(root, path, flags)


cdef struct Opener:
    # Keeps the last directory open, so that its files need no second walk down the path.
    int root, directory, file_flags
    Buffer path


cdef inline Opener new_opener(int root) noexcept nogil:
    # A search that moved access times would reorder `sort_by=accessed` between its own pages.
    return Opener(root, -1, FILE_FLAGS | O_NOATIME, Buffer(NULL, 0, 0, False))


cdef void close_opener(Opener* opener) noexcept nogil:
    if opener.directory >= 0:
        close(opener.directory)
    opener.directory = -1
    release(&opener.path)


cdef inline Py_ssize_t parent_length(const char* path) noexcept nogil:
    cdef const char* slash = strrchr(path, c"/")
    return slash + 1 - path if slash else 0


cdef inline bint is_entered(const Opener* opener, const char* path, Py_ssize_t length) noexcept nogil:
    return opener.directory >= 0 and opener.path.size == length and memcmp(opener.path.data, path, length) == 0


cdef int enter(Opener* opener, const char* path, Py_ssize_t length) noexcept nogil:
    """The directory that the first `length` bytes of `path` name, or a negated errno."""
    if length == 0:
        return opener.root
    if not is_entered(opener, path, length):
        if not reserve(&opener.path, length + 1):
            return -ENAMETOOLONG
        if opener.directory >= 0:
            close(opener.directory)
        memcpy(opener.path.data, path, length)
        opener.path.data[length], opener.path.size = 0, length
        opener.directory = open_beneath(opener.root, <const char*>opener.path.data, DIRECTORY_FLAGS)
    return opener.directory


cdef int open_file(Opener* opener, const char* path, const char* later, struct_stat* status) noexcept nogil:
    """Opens a regular file, or returns a negated errno. `later`, a path to come, shows if its directory is reused."""
    cdef Py_ssize_t length = parent_length(path)
    cdef int descriptor
    if has_openat2 and not is_entered(opener, path, length) and strncmp(path, later, length) != 0:
        descriptor = open_beneath(opener.root, path, opener.file_flags)
    else:
        descriptor = enter(opener, path, length)
        if descriptor >= 0:
            descriptor = open_by_steps(descriptor, path + length, opener.file_flags)
    if descriptor == -EPERM and opener.file_flags != FILE_FLAGS:
        # Only a file's owner may spare its access time.
        opener.file_flags = FILE_FLAGS
        return open_file(opener, path, later, status)
    if descriptor >= 0 and (fstat(descriptor, status) != 0 or not S_ISREG(status.st_mode)):
        close(descriptor)
        return -ENXIO
    return descriptor


cdef FileStamp stamp_path(Opener* opener, const char* path) noexcept nogil:
    cdef Py_ssize_t length = parent_length(path)
    cdef int directory = enter(opener, path, length)
    cdef const char* name = path + length if path[length] else <const char*>"."
    cdef struct_stat status
    if directory < 0 or fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0:
        return FileStamp(0, 0, 0, 0)
    return stamp_of(&status)


cdef Py_ssize_t read_at(int descriptor, uint8_t* data, Py_ssize_t size, int64_t offset) noexcept nogil:
    """Fewer than `size` only at the file's end; negative on an error."""
    cdef Py_ssize_t done = 0, more
    while done < size:
        more = pread(descriptor, data + done, size - done, offset + done)
        if more > 0:
            done += more
        elif more == 0:
            break
        elif errno != EINTR:
            return -1
    return done


def read_stamps(root, bytes paths not None):
    cdef Owned stamps = Owned()
    cdef Opener opener = new_opener(root.fd)
    cdef const char* path = paths
    cdef const char* end = path + len(paths)
    cdef FileStamp stamp
    with nogil:
        while path < end:
            stamp = stamp_path(&opener, path)
            append(&stamps.buffer, &stamp, sizeof(stamp))
            path += strlen(path) + 1
        close_opener(&opener)
    return to_bytes(&stamps.buffer)


def count_newlines(int descriptor, int64_t offset, Py_ssize_t strides):
    cdef Owned counts = Owned(), stride = Owned()
    cdef Py_ssize_t index, size = 0, width = records.LINE_STRIDE
    cdef int error = 0
    if not reserve(&stride.buffer, width):
        raise MemoryError
    with nogil:
        for index in range(strides):
            size = read_at(descriptor, stride.buffer.data, width, offset + index * width)
            if size <= 0:
                error = errno
                break
            append_number(&counts.buffer, simd.count_class(stride.buffer.data, size, &NEWLINES))
    if size < 0:
        raise OSError(error, os.strerror(error))
    return to_numbers(&counts.buffer)
