"""The one door for system calls that change anything, and the calls that Python lacks or that platforms differ in.

Tests replace `call` to fail, or die at, the Nth one.
"""

import ctypes
import errno
import os
import sys
from collections.abc import Callable
from typing import Any

NO_REPLACE = 1
EXCHANGE = 2

UNSUPPORTED = {errno.ENOSYS, errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP}

_AT_FDCWD = -100
_ACCESS_LIST = "system.posix_acl_access"
_COPYFILE_ACL_AND_XATTR = 1 | 4
_SYNC_FILE_RANGE_WRITE = 2

_libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
renameat2: Any = getattr(_libc, "renameat2", None)
syncfs: Any = getattr(_libc, "syncfs", None)
_sync_file_range: Any = getattr(_libc, "sync_file_range", None)


def call[**P, T](function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
    return function(*arguments, **keywords)


def rename_with(flag: int, source: bytes, source_dir: int | None, target: bytes, target_dir: int | None) -> bool:
    """False where the platform or the file system has no such rename."""
    if renameat2 is None:
        return False
    source_dir, target_dir = (_AT_FDCWD if fd is None else fd for fd in (source_dir, target_dir))
    try:
        call(_checked, renameat2, source_dir, source, target_dir, target, flag)
    except OSError as error:
        if error.errno in UNSUPPORTED:
            return False
        raise
    return True


def flush(descriptor: int, whole_file_system: bool = False) -> None:
    try:
        if whole_file_system:
            call(_checked, syncfs, descriptor)
        else:
            call(os.fsync, descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise


def start_flushing(descriptor: int) -> None:
    """Only a hint, which lets the disk work while more is written. `flush` reports any failure."""
    if _sync_file_range:
        _sync_file_range(descriptor, ctypes.c_int64(0), ctypes.c_int64(0), _SYNC_FILE_RANGE_WRITE)


def write_all(descriptor: int, content: bytes | memoryview) -> None:
    view = memoryview(content)
    while view:
        view = view[call(os.write, descriptor, view) :]


def copy_attributes(source: int, target: int) -> None:
    """Extended attributes, access lists among them."""
    if sys.platform == "darwin":
        import posix

        call(posix._fcopyfile, source, target, _COPYFILE_ACL_AND_XATTR)
    elif hasattr(os, "listxattr"):
        try:
            names = os.listxattr(source)
        except OSError as error:
            if error.errno in UNSUPPORTED:
                return
            raise
        try:
            if _ACCESS_LIST not in names and _ACCESS_LIST in os.listxattr(target):
                call(os.removexattr, target, _ACCESS_LIST)  # Inherited from the directory.
            for name in names:
                _copy_attribute(source, target, name)
        except OSError as error:
            if error.errno not in UNSUPPORTED:
                raise


def _copy_attribute(source: int, target: int, name: str) -> None:
    try:
        call(os.setxattr, target, name, os.getxattr(source, name))
    except PermissionError:
        # Security labels are the system's to give.
        if not name.startswith("security."):
            raise


def _checked(function: Any, *arguments: int | bytes) -> None:
    if function(*arguments):
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
