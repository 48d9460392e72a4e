"""The wheel, installed from nothing and used in a folder elsewhere."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import KEY, ROOT


def call(*line, **more):
    done = subprocess.run([*map(str, line)], capture_output=True, text=True, timeout=800, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def wheel():
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd(), cwd=ROOT)
    return next(Path.cwd().glob("*.whl"))


def test_the_wheel_holds_the_package_the_notebooks_and_the_params_and_no_more(wheel):
    files = [
        path.relative_to(ROOT).as_posix().removeprefix("isokit/")
        for pattern in ("isokit/**/*.*", "notebooks/*.ipynb", "params/*.yaml")
        for path in ROOT.glob(pattern)
        if path.suffix != ".pyc"
    ]
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {f"isokit/{name}" for name in files}


@pytest.mark.install
def test_the_base_install_runs_the_main_job_elsewhere_and_has_no_torch(wheel, server):
    uv, programs = [sys.executable, "-m", "uv"], Path("env/bin").absolute()
    call(*uv, "venv", "--python", sys.executable, "env")
    call(*uv, "pip", "install", "--python", "env", wheel)
    assert not list(Path("env").glob("lib/*/site-packages/torch"))
    (study := Path("study")).mkdir()
    call(programs / "isokit", "init", ".", cwd=study)
    (study / ".env").write_text(f"OPENAI_API_KEY={KEY}")
    line = [programs / "isokit", "run", "params/isobench.yaml", "-p", "data", "generated"]
    said = call(*line, "-p", "tasks", "math_parity", "-p", "max_samples", 3, cwd=study)
    assert len(server.calls) == 6 and "33.3" in said
    assert (study / "results/isobench/bundle/report.html").is_file()
    lacking = subprocess.run([*line, "-p", "tasks", "puzzle"], cwd=study, capture_output=True)
    assert lacking.returncode == 2 and b"pip install" in lacking.stderr
