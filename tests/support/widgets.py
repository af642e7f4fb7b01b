"""Installs real widget libraries from npm, and serves them beside a folder of pages."""

import fcntl
import hashlib
import mimetypes
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from support.sites import Site

LIBRARIES = [
    "@shoelace-style/shoelace@2.20.1",
    "ace-builds@1.45.2",
    "ag-grid-community@36.3.0",
    "autonumeric@4.10.10",
    "bootstrap-datepicker@1.10.1",
    "cleave.js@1.6.0",
    "codemirror@5.65.21",
    "flatpickr@4.6.13",
    "imask@7.6.1",
    "inputmask@5.0.10",
    "jquery@3.7.1",
    "jquery-mask-plugin@1.14.16",
    "jquery-maskmoney@3.0.2",
    "maska@3.2.1",
    "pikaday@1.8.2",
    "quill@2.0.3",
    "react@18.3.1",
    "react-dom@18.3.1",
    "react-number-format@5.4.5",
    "select2@4.0.13",
    "select2-next@npm:select2@4.1.0-rc.0",
    "sortablejs@1.15.7",
    "tabulator-tables@6.7.1",
]


@cache
def libraries(*names):
    """Returns a `node_modules` folder with these packages. The first worker to ask installs them, in the venv."""
    assert shutil.which("npm"), "These tests need npm: run `make setup`."
    folder = Path(sys.prefix) / "widgets" / hashlib.sha256(" ".join(names).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "installing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            options = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run(["npm", "install", *options, "--prefix", folder, *names], check=True)
            (folder / "installed").touch()
    return folder / "node_modules"


class Gallery(Site):
    """Serves the files of `folder`, and the libraries under /npm/."""

    def __init__(self, folder):
        self._folder, self._libraries = folder, libraries(*LIBRARIES)
        super().__init__()

    def answer(self, request):
        path = request.path.partition("?")[0]
        file = (
            self._libraries / path.removeprefix("/npm/")
            if path.startswith("/npm/")
            else self._folder / path[1:]
        )
        if not file.is_file():
            return super().answer(request)
        return 200, {"Content-Type": mimetypes.guess_type(file)[0]}, file.read_bytes()
