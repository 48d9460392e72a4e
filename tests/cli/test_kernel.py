"""The command's notebooks share a kernel, and nothing else."""

import io
from pathlib import Path

import nbformat
import pytest

from isokit.cli.kernel import in_one_kernel
from isokit.core import Stop


def notebook(name, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    made = nbformat.v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(made, f"{name}.ipynb")
    return Path(f"{name}.ipynb")


def test_a_notebook_sees_nothing_of_the_one_before_and_a_failure_ends_the_run():
    Path("receipts").mkdir()
    steps = {
        notebook("first", "print(level)", "level += 1"): {"level": 4},
        notebook("second", "print(len(In))", "level"): {},
        notebook("third", "print('never')"): {},
    }
    log = io.StringIO()
    with pytest.raises(Stop, match="second failed with NameError"):
        in_one_kernel(
            lambda execute: [execute(*step, log) for step in steps.items()], Path("receipts")
        )
    assert log.getvalue().splitlines()[:2] == ["4", "2"] and "never" not in log.getvalue()
    assert sorted(path.stem for path in Path("receipts").iterdir()) == ["first", "second"]
