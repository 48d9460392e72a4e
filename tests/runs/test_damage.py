"""Damage to a store is named, and never passes for a result."""

import random
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, solve, sums
from problems import THOROUGH

import isokit


@pytest.fixture
def stored(run, server):
    server.respond = solve
    return lambda: run(tasks=[sums(6)], max_samples=None)


def only_file(kind):
    (file,) = Path("out/_store", kind).iterdir()
    return file


@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_a_half_copied_replies_file_is_named_and_its_trials_have_no_score(
    stored, server, report, capsys, kept
):
    clean = stored()
    file = only_file("replies")
    data = file.read_bytes()
    if kept is None:
        file.unlink()
    else:
        file.write_bytes(data[: max(0, int(kept * len(data)) - 9)])
    results = isokit.load_results("out")
    lost = results[results.reply.isna()]
    assert len(lost) >= 3 and set(lost.status) == {"failed"} and lost.score.isna().all()
    assert lost.error.str.contains("damaged").all() and file.name in capsys.readouterr().err
    assert any(file.name in notice for notice in report().notices)
    assert stored().score.equals(clean.score) and len(server.calls) == 6 + len(lost)


@pytest.mark.parametrize("kind", ["plans", "trials", "verdicts"])
def test_a_half_copied_file_of_another_kind_is_named(stored, capsys, kind):
    stored()
    file = only_file(kind)
    file.write_bytes(file.read_bytes()[:-9])
    isokit.load_results("out")
    assert file.name in capsys.readouterr().err


def with_a_changed_byte(data, place):
    return data[:place] + (b"7" if data[place : place + 1] != b"7" else b"8") + data[place + 1 :]


@pytest.mark.parametrize("kind", ["plans", "replies", "trials", "verdicts"])
def test_any_changed_byte_is_named_or_changes_nothing(stored, capsys, kind):
    clean = stored()
    file = only_file(kind)
    data = file.read_bytes()
    for place in random.Random(0).sample(range(len(data) - 1), 60 if THOROUGH else 12):
        file.write_bytes(with_a_changed_byte(data, place))
        results = isokit.load_results("out")
        assert file.name in capsys.readouterr().err or results.equals(clean)


def test_a_changed_byte_in_a_plan_with_no_checksum_is_named_too(capsys):
    shutil.copytree(ROOT / "tests/stores/format_1", "out")
    file = min(Path("out/_store/plans").iterdir())
    data = file.read_bytes()
    for field in (b"row", b"truth", b"domain", b"notices", b"setup", b"content"):
        file.write_bytes(with_a_changed_byte(data, data.index(b'"%s":' % field) + 1))
        isokit.load_results("out")
        assert file.name in capsys.readouterr().err
