"""Writing a file so that it is either complete or untouched."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of ``path`` only if the block succeeds."""
    target = Path(os.path.realpath(path))  # write through a link, and stay on its file system
    draft = target.with_name(f".graphhaar-{uuid.uuid4().hex}.part")
    try:
        if target.exists() and not target.is_file():
            raise OSError(errno.EEXIST, "It exists, and is not a regular file")
        with open(draft, "xb") as file:
            with suppress(OSError):  # there is no old file, or the disk keeps no permissions
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename not in (None, str(draft)):  # about another file that the block used
            raise
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
