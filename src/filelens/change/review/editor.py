"""Asks in an editor's diff view. The two files lie in the state directory, where no tool can reach them."""

import io
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from filelens.change.review.proposal import Action, Proposal, Verdict, is_editable, text_of
from filelens.change.text.alignment import shared_lines
from filelens.change.text.diff import diff_between
from filelens.change.text.document import ending_near
from filelens.errors import FilelensError, InvalidArgument

_SETTLE_SECONDS = 0.1
"""An editor may save in several writes, so a file counts as saved once it has been still for this long."""
_LEFTOVER_SECONDS = 7 * 24 * 3600


def diff_command() -> list[str] | None:
    """The command that is given the current file and the proposed one."""
    setting = os.environ.get("FILELENS_DIFF_COMMAND", "").strip()
    if setting == "off":
        return None
    if not setting:
        code = shutil.which("code")
        return [code, "--diff"] if code else None
    if os.path.isfile(setting):  # A path with spaces in it needs no quotes.
        return [setting]
    try:
        program, *arguments = shlex.split(setting.replace("\\", "\\\\") if os.name == "nt" else setting)
    except ValueError as error:
        raise InvalidArgument(
            f"FILELENS_DIFF_COMMAND cannot be read as a command: {error}. Check its quotes."
        ) from None
    return [os.path.expanduser(program), *arguments]


class EditorQuestion:
    """One file is shown as itself. Any other change is shown as one text that describes it."""

    def __init__(self, command: list[str], state_dir: str, proposal: Proposal) -> None:
        self._proposal = proposal
        step = proposal.only_write
        self._shows_file = False
        if step and (step.codec == "utf-8" or (step.encoding.bom and is_editable(step))):
            self._shows_file = True
            name = os.fsdecode(os.path.basename(step.path))
            current, self._proposed = text_of(step, step.old or b""), text_of(step, step.new)
        else:
            name, current, self._proposed = "change.diff", b"", proposal.as_text().encode()
        self._directory = _new_directory(Path(state_dir, "reviews"))
        self._file = self._directory / "proposed" / name
        try:
            # Many editors end the last line on every save, which must not pass for adding a blank one.
            current = current if self._proposed.endswith(b"\n") else _ended(current)
            _put(self._directory / "current" / name, current, 0o400)
            _put(self._file, _ended(self._proposed), 0o600)
            self._unsaved = self._stamp()
            self._editor = _launch([*command, str(self._directory / "current" / name), str(self._file)])
        except BaseException:
            self.withdraw()
            raise

    def poll(self) -> Verdict | None:
        status = self._editor.poll()
        stamp = self._stamp()
        if stamp in (self._unsaved, None):
            if status:
                raise FilelensError(
                    f"The editor ended with status {status} and saved nothing. Call again to reopen it, or have "
                    "FILELENS_DIFF_COMMAND checked."
                )
            return None
        time.sleep(_SETTLE_SECONDS)
        with suppress(FileNotFoundError):
            saved = self._file.read_bytes()
            if stamp == self._stamp():
                return self._verdict(saved)
        return None

    def withdraw(self) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._file.stat()
        except FileNotFoundError:  # Between an editor's two renames.
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _verdict(self, saved: bytes) -> Verdict:
        approved, text = read_save(self._proposed, saved)
        if self._shows_file:
            with suppress(InvalidArgument):  # Text that the file's codec cannot hold is still good feedback.
                return self._proposal.verdict(Action.APPROVE if approved else Action.REVIEW, {0: text})
        if approved and text == self._proposed:
            return Verdict(Action.APPROVE)
        return Verdict(Action.REVIEW, diff=diff_between(os.fsencode(self._file.name), self._proposed, text))


def read_save(proposed: bytes, saved: bytes) -> tuple[bool, bytes]:
    """Whether a blank line was added at the very end, and the text without it or any line ending added for show."""
    shown = _ended(proposed)
    body, tail = _split_tail(saved)
    shown_body, shown_tail = _split_tail(shown)
    if tail.count(b"\n") > shown_tail.count(b"\n") and (body == shown_body or _ends_in_a_new_line(shown, saved)):
        return True, body + _split_tail(proposed)[1]
    return False, saved if shown == proposed else saved.removesuffix(shown[len(proposed) :])


def _split_tail(text: bytes) -> tuple[bytes, bytes]:
    """Up to the end of the last line that is not blank, and the rest."""
    end = text.find(b"\n", len(text.rstrip()))
    end = len(text) if end < 0 else end - text.endswith(b"\r", 0, end)
    return text[:end], text[end:]


def _ends_in_a_new_line(shown: bytes, saved: bytes) -> bool:
    """Deleting the last paragraph also leaves a blank line at the end, but one that was there before."""
    old, new = io.BytesIO(shown).readlines(), io.BytesIO(saved).readlines()
    return all(j != len(new) - 1 for _, j in shared_lines(old, new)[-1:])


def _ended(text: bytes) -> bytes:
    return text if not text or text.endswith(b"\n") else text + ending_near(text, len(text))


def _new_directory(reviews: Path) -> Path:
    for directory in (reviews.parent, reviews):
        directory.mkdir(0o700, parents=True, exist_ok=True)
    for leftover in reviews.iterdir():  # From a server that was killed.
        with suppress(OSError):
            if leftover.stat().st_mtime < time.time() - _LEFTOVER_SECONDS:
                shutil.rmtree(leftover)
    return Path(tempfile.mkdtemp(dir=reviews, prefix=""))


def _put(path: Path, content: bytes, mode: int) -> None:
    path.parent.mkdir()
    path.write_bytes(content)
    path.chmod(mode)
    # Backdated, so that even a coarse clock shows a save that changes nothing.
    os.utime(path, (time.time() - 10,) * 2)


def _launch(command: list[str]) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL  # A stdio server's own streams carry the protocol.
    try:
        editor = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    except OSError as error:
        raise FilelensError(
            f"The editor {command[0]!r} could not be started: {error.strerror}. Have FILELENS_DIFF_COMMAND checked."
        ) from None
    threading.Thread(target=editor.wait, name="editor", daemon=True).start()
    return editor
