"""Writes a user's files so that a failure, such as a full disk, never leaves one half written."""

import errno
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from paraphe.service.errors import InputError


def replace_file(path: Path, content: str | bytes) -> None:
    """Creates or replaces a file in one step. If that fails, the file is left as it was."""
    replace_files({path: content})


def replace_files(contents: Mapping[Path, str | bytes]) -> None:
    """Creates or replaces each file in one step. A text is written as UTF-8, with its own line ends.

    Every new content is on the disk before the first file is replaced, so a full disk changes none of them.
    A symbolic link is followed, and a file that exists keeps its permissions. A device or a pipe, such as
    `/dev/stdout`, has no content to lose and is simply written to.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if path.exists() and not path.is_file():
                path.write_bytes(data)
            else:
                drafts[path] = path.resolve().with_name(f".paraphe-{secrets.token_hex(6)}.tmp")
                _write_draft(drafts[path], data, path)
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"{path} could not be written, and is left as it was: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, original: Path) -> None:
    """Writes the file that will take the original's place, with the original's owner and permissions."""
    status = original.stat() if original.exists() else None
    if status and not os.access(original, os.W_OK):  # a rename would replace even a read-only file
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    with draft.open("xb") as file:
        if status:
            with suppress(PermissionError):  # only root may give a file away
                os.chown(draft, status.st_uid, status.st_gid)
            draft.chmod(status.st_mode & 0o777)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
