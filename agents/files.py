"""The one way in which files are written, so that a failure leaves the earlier file."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """An open file that takes the place of `path` only if the block ends without an error.

    Text is UTF-8, with line endings as written. A link is followed, and what is not an ordinary
    file, such as a pipe or a device, is written to and not replaced.
    """
    options: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    given, mode = Path(path), "wb" if binary else "w"
    if given.exists() and not given.is_file():
        with given.open(mode, **options) as file:
            yield file
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not os.access(target, os.W_OK):  # Renaming would ignore that.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    # Not `tempfile`, whose files only their owner can read.
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
