# cython: language_level=3, cdivision=True, auto_pickle=False
"""The native kernel: `filelens.kernel.protocol` says what it provides. Each part uses only those above it."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.errno cimport EINTR, ELOOP, ENAMETOOLONG, ENOENT, ENOSYS, ENOTDIR, ENXIO, EPERM, EXDEV, errno
from libc.stdint cimport INT64_MAX, UINT32_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, qsort, realloc
from libc.string cimport memchr, memcmp, memcpy, memset, strchr, strcmp, strlen, strncmp, strrchr
from posix.mman cimport (
    MADV_DONTNEED, MAP_ANONYMOUS, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_READ, PROT_WRITE, madvise, mmap, munmap
)
from posix.stat cimport S_ISDIR, S_ISREG, fstat, struct_stat
from posix.time cimport clock_gettime, timespec
from posix.unistd cimport close, pread

from fastscan.intrinsics cimport *
from fastscan.pcre cimport *
from fastscan.unix cimport *

import os

from filelens.kernel import records

include "fastscan/buffer.pxi"
include "fastscan/classes.pxi"
include "fastscan/stop.pxi"
include "fastscan/system.pxi"
include "fastscan/listing.pxi"
include "fastscan/text.pxi"
include "fastscan/regex.pxi"
include "fastscan/names.pxi"
include "fastscan/finder.pxi"
include "fastscan/rows.pxi"
include "fastscan/lines.pxi"
include "fastscan/matcher.pxi"
include "fastscan/signature.pxi"
include "fastscan/slabs.pxi"
include "fastscan/table.pxi"
include "fastscan/upkeep.pxi"

NATIVE = True


def describe():
    return f"native ({simd.name.decode()})"
