"""A user's file is replaced in one step, or left as it was."""

import ast
import os
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from paraphe.authoring import suite_file
from paraphe.authoring.drafting.task import Draft
from paraphe.cli.terminal import Terminal
from paraphe.evaluator.trials.recordings import Recording
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file, replace_files

SOURCE = Path(__file__).parents[1] / "src" / "paraphe"


@contextmanager
def disk_that_takes(size):
    """Makes the system refuse to write any file past that many bytes, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_suite_is_left_whole_and_the_task_is_shown_when_its_write_fails(tmp_path, capsys):
    drafted = Draft({"prompt": "Say 4", "answer": [{"number": "4"}]}, Recording(format=2), [], [])
    path = tmp_path / "suite.yaml"
    text = f"# {'My notes. ' * 500}\ntarget: comptoir\ntasks:\n- {{id: mine, prompt: p, changes: []}}\n"
    path.write_text(text)
    suite = suite_file.SuiteFile(path, "comptoir", [], Terminal())
    with (
        pytest.raises(InputError, match=r"suite\.yaml could not be written, and is left"),
        disk_that_takes(1000),
    ):
        suite.add("Say 4", drafted)
    assert path.read_text() == text and "prompt: Say 4" in capsys.readouterr().out
    assert {each.name for each in tmp_path.iterdir()} == {"suite.yaml", "recordings"}


def test_no_file_of_a_set_is_replaced_unless_all_of_them_fit(tmp_path):
    small, large = tmp_path / "report.md", tmp_path / "report.html"
    replace_files({small: "old", large: "old"})
    with pytest.raises(InputError, match=r"report\.html"), disk_that_takes(1000):
        replace_files({small: "new", large: "new" * 1000})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old", "old"]


def test_a_replaced_file_keeps_its_link_its_permissions_and_the_given_line_ends(tmp_path):
    real, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    real.touch(0o600)
    link.symlink_to(real)
    replace_file(link, "é\r\n")
    assert link.is_symlink() and real.read_bytes() == "é\r\n".encode() and real.stat().st_mode & 0o777 == 0o600


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="Is a directory"):
        replace_file(tmp_path, "text")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe, report = tmp_path / "junit.xml", tmp_path / "report.json"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        replace_files({pipe: "<tests/>", report: "{}"})
        assert reader.read() == b"<tests/>"
    assert pipe.is_fifo() and report.read_text() == "{}"


def test_no_workflow_writes_a_file_in_place():
    calls = [
        f"{path.name}:{node.lineno}"
        for package in ("api", "authoring", "cli", "workflows")
        for path in (SOURCE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and node.attr in ("write_text", "write_bytes")
    ]
    assert calls == []
