"""What kind of thing a file that is not text holds, by its first bytes or else its name."""

import os
import re

_IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_COMPRESSED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}
# Missing from the table of some supported Pythons, or filed there under a name that clients do not know.
_AUDIO = {".flac": "audio/flac", ".m4a": "audio/mp4", ".ogg": "audio/ogg", ".wav": "audio/wav"}


def image_type(head: bytes) -> str | None:
    """The MIME type of an image that models can view. A name is no evidence: a mislabelled image fails a request."""
    return next((kind for kind, signature in _IMAGE_SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)


def mime_type(name: bytes, head: bytes) -> str:
    import mimetypes

    if kind := image_type(head):
        return kind
    extension = os.fsdecode(os.path.splitext(name)[1]).lower()
    kind, compression = mimetypes.guess_type("file" + extension)
    return _AUDIO.get(extension) or _COMPRESSED.get(compression or "") or kind or "application/octet-stream"
