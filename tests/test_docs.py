"""The manual against the product. A block is run unless `skip` follows its language."""

import csv
import re
import shlex
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from PIL import Image

import isokit
from isokit.cli import main
from isokit.cli.arguments import parser
from isokit.files import field_name
from isokit.runs import model_specs

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)( skip)?\n(.*?)^```", re.M | re.S)


def blocks(language):
    return [
        pytest.param(block[3], bool(block[2]), id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(FENCE.finditer(page.read_text("utf-8")))
        if block[1] == language
    ]


@pytest.fixture
def study(server, run, request, monkeypatch):
    """A folder as the manual supposes it: the params files, a run, and the spreadsheet example."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert main(["init", "."]) == 0
    if "results/quickstart" in request.node.callspec.params["text"]:
        run(output_dir="results/quickstart")
    rows = re.findall(r"^\| (.*) \|$", (ROOT / "docs/your-own-task.md").read_text(), re.M)[:3]
    cells = [re.split(r" ?(?<!\\)\| ?", row) for row in rows]
    with Path("shops.csv").open("w", newline="") as file:
        csv.writer(file).writerows([cell.replace("\\|", "|") for cell in row] for row in cells)
    Path("my_prompts").mkdir()
    Path("my_prompts/math_parity.j2").write_text(blocks("jinja")[0].values[0])
    Path("charts").mkdir()
    Image.new("RGB", (64, 64)).save("charts/1.png")


@pytest.mark.parametrize(("text", "skip"), blocks("sh"))
def test_each_command_runs_or_at_least_has_real_flags(study, text, skip):
    lines = [shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()]
    for words in (line[1:] for line in lines if line[:1] == ["isokit"]):
        flags = parser().parse_args(words)
        if flags.command == "run":
            assert Path(flags.params).is_file()
            assert {field_name(n) for n, _ in flags.changes or ()} <= {
                *isokit.Settings.model_fields
            }
        assert skip or main(words) == 0
    for target in (line[1] for line in lines if line[:1] == ["make"]):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize(("text", "skip"), blocks("python"))
def test_each_snippet_runs_or_at_least_has_real_names(study, text, skip):
    code = compile(text, "snippet", "exec")
    assert set(re.findall(r"\bisokit\.(\w+)\(", text)) <= set(isokit.__all__)
    if not skip:
        exec(code, {"isokit": isokit})


@pytest.mark.parametrize(("text", "skip"), blocks("yaml"))
def test_each_piece_of_a_params_file_is_valid(text, skip):
    settings = isokit.Settings.check(yaml.safe_load(text) | {"dry_run": True})
    assert len(model_specs.under_test(settings)) == len(settings.models)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_link_leads_to_a_file_and_a_heading(page):
    text = FENCE.sub("", page.read_text("utf-8"))
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_the_readme_lists_every_page_and_the_parameters_page_every_params_file():
    readme, page = ((ROOT / name).read_text() for name in ("README.md", "docs/parameters.md"))
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []
    assert [p.name for p in ROOT.glob("params/*") if f"`{p.name}`" not in page] == []
