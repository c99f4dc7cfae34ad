# The POSIX declarations that Cython's own `posix` package lacks.

from posix.stat cimport struct_stat


cdef extern from "<fcntl.h>" nogil:
    enum:
        O_RDONLY, O_NONBLOCK, O_NOCTTY, O_NOFOLLOW, O_CLOEXEC, O_DIRECTORY, AT_SYMLINK_NOFOLLOW

    int openat(int directory, const char* name, int flags)


cdef extern from "<sys/stat.h>" nogil:
    int fstatat(int directory, const char* name, struct_stat* status, int flags)


cdef extern from "<dirent.h>" nogil:
    enum:
        DT_UNKNOWN, DT_REG, DT_DIR

    ctypedef struct DIR

    struct dirent:
        unsigned char d_type
        char d_name[1]

    DIR* fdopendir(int descriptor)
    dirent* readdir(DIR* stream)
    int closedir(DIR* stream)


cdef extern from "<string.h>" nogil:
    void* memmem(const void* text, size_t size, const void* string, size_t length)


cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_mutex_t:
        pass

    int pthread_mutex_init(pthread_mutex_t* mutex, void* attributes)
    int pthread_mutex_destroy(pthread_mutex_t* mutex)
    int pthread_mutex_lock(pthread_mutex_t* mutex)
    int pthread_mutex_unlock(pthread_mutex_t* mutex)
