"""Replaces a file atomically."""

import errno
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO


def replace_file(path: Path, fill: Callable[[IO[bytes]], None]) -> None:
    """Readers see the old file or the new one, whenever this is stopped."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "The folder to save in does not exist", str(path))
    if target.exists() and not target.is_file():
        raise OSError(
            errno.EISDIR if target.is_dir() else errno.EINVAL,
            "Only a regular file can be replaced, and not a folder, pipe or device",
            str(path),
        )
    draft = target.with_name(f".{os.urandom(8).hex()}.draft")
    # The old file may be private, so until the draft has its mode only the owner can read it.
    opener = partial(os.open, mode=0o600 if target.exists() else 0o666)
    try:
        with open(draft, "xb", opener=opener) as file:
            fill(file)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        # The user knows the path, and not the draft.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
