"""Which file systems lie under a root on Linux, and whether every change to them passes through this kernel."""

import re

from filelens.workspace.paths import as_directory

TABLE = "/proc/self/mountinfo"

# Listed by name, since an unknown kind (NFS, SMB, FUSE, 9p, virtiofs...) may be changed from elsewhere.
_LOCAL = frozenset(
    b"bcachefs btrfs erofs exfat ext2 ext3 ext4 f2fs jfs nilfs2 ntfs3 overlay ramfs reiserfs rootfs squashfs tmpfs "
    b"vfat xfs zfs".split()
)


def beneath(directory: bytes) -> dict[bytes, int]:
    """The mounts at or below a directory, by relative path; the empty path is the one that holds the directory.

    The value is the mount's id if its events can be trusted, else 0.
    """
    with open(TABLE, "rb") as table:
        lines = table.read().split(b"\n")[:-1]
    found, holder = {b"": 0}, b""
    for line in lines:
        fields = line.split(b" ")
        point = as_directory(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), fields[4]))
        trusted = int(fields[0]) + 1 if fields[fields.index(b"-", 6) + 1] in _LOCAL else 0
        if directory.startswith(point):
            if len(point) >= len(holder):
                found[b""], holder = trusted, point
        elif point.startswith(directory):
            found[point[len(directory) : -1]] = trusted
    return found
