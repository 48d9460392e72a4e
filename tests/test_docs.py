"""The manual against the product.

The blocks of a page run in order, in one folder. One that follows the words "as `NAME`:" is saved
as that file. One under the line `<!-- skip -->` cannot run here, so only its names are checked.
"""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from conftest import KEY, KEY_NAMES, ROOT, need, write_lines
from loopback import Call, as_raw
from PIL import Image

import isokit
from isokit.benchmarks.isobench.generators import generate
from isokit.benchmarks.visreason.sample import write_visreason_sample
from isokit.cli import main
from isokit.cli.arguments import parser
from isokit.files import field_name

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
FENCE = re.compile(
    r"(?:as\s`(?P<file>[^`\n]+)`:\n\n|(?P<skip><!-- skip -->\n))?"
    r"^```(?P<language>[^\n]*)\n(?P<text>.*?)^```",
    re.M | re.S,
)
OWN_SERVER = re.compile(r"http://(localhost|node\d):\d+/v1")
# What a piece of a params file leaves unsaid.
SMALL_RUN = {"models": ["openai/gpt-6.2-sol"], "tasks": ["math_parity"], "max_samples": 2}


class Block(NamedTuple):
    file: str | None
    skip: str | None
    language: str
    text: str

    @property
    def commands(self):
        return [shlex.split(line, comments=True) for line in self.text.splitlines() if line]


def blocks_of(page):
    return [Block(**found.groupdict()) for found in FENCE.finditer(page.read_text("utf-8"))]


def respond(call):
    """An answer in the form that the prompt asks for."""
    if "true_answer" in call.text:
        return "true"
    forms = {"odd or neither": "odd", "letter": "A", "yes or no": "yes", "": "1"}
    return next(rf"\boxed{{{answer}}}" for words, answer in forms.items() if words in call.text)


def questions():
    """The files that own-data.md has its reader save, and their picture."""
    for block in blocks_of(ROOT / "docs/own-data.md"):
        if block.file:
            Path(block.file).write_text(block.text)
    Path("charts").mkdir(exist_ok=True)
    Image.new("RGB", (64, 64)).save("charts/1.png")


def isobench_on_the_hub():
    """isokit takes a clone in the working folder in place of the hub."""
    folder, configs = Path("isobench/IsoBench"), []
    for task in ("math_parity", "graph_maxflow"):
        write_lines(folder / f"{task}.jsonl", generate(task, 4))
        files = [{"split": "validation", "path": f"{task}.jsonl"}]
        configs.append({"config_name": task, "data_files": files})
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump({'configs': configs})}---\n")


def published_replies(shared):
    for file in (shared / "others/mmmu-pro").glob("*.jsonl"):
        Path(file.name).write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:150]))


def answer_as_vllm_would(words):
    requests, replies = (words[words.index(f"--{end}put-file") + 1] for end in ("in", "out"))
    lines = []
    for request in map(json.loads, Path(requests).read_text().splitlines()):
        call = Call(request["url"], {}, request["body"])
        response = {"status_code": 200, "body": as_raw(call, respond(call)).body}
        lines.append({"custom_id": request["custom_id"], "response": response})
    assert lines
    write_lines(replies, lines)


@pytest.fixture
def study(page, server, monkeypatch, request):
    """A folder with what the page supposes its reader to have. Every SDK points at loopback."""
    server.respond, text = respond, page.read_text("utf-8")
    for name in (*KEY_NAMES, "GATEWAY_PASS"):
        monkeypatch.setenv(name, KEY)
    for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert main(["init", "."]) == 0
    questions()
    Path("shops.yaml").write_text(OWN_SERVER.sub(server.url, Path("shops.yaml").read_text()))
    if re.search(r"data:? hub", text):
        isobench_on_the_hub()
        monkeypatch.setenv("HF_DATASETS_CACHE", cache := str(Path("cache").absolute()))
        monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", cache)
    if "isokit infer" in text:
        write_visreason_sample(Path(), 1, 0)
    if "gpt-4o_vision_cot.jsonl" in text:
        published_replies(request.getfixturevalue("shared"))
    if "results/study" in text and "study.yaml" not in text:  # the tutorial's results
        isokit.run(**SMALL_RUN, output_dir="results/study")


def execute(block, variables):
    if block.file:
        Path(block.file).parent.mkdir(exist_ok=True)
        Path(block.file).write_text(block.text)
    elif block.language == "python":
        exec(compile(block.text, "the manual", "exec"), variables)
    elif block.language == "yaml":
        folder = Path("pieces")
        shutil.rmtree(folder, ignore_errors=True)
        values = SMALL_RUN | yaml.safe_load(block.text) | {"output_dir": folder}
        assert isokit.run(**values).score.notna().all()
        assert isokit.Report(isokit.Settings.check(values)).findings
    elif block.language == "latex":
        (bundle,) = Path("results").glob("*/bundle")
        head = r"\documentclass[twocolumn]{article}\usepackage{graphicx,booktabs}\begin{document}"
        (bundle / "paper.tex").write_text(f"{head}\n{block.text}\\end{{document}}")
        line = [need("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
        assert subprocess.run(line, cwd=bundle, capture_output=True).returncode == 0
    elif block.language == "sh":
        for words in block.commands:
            if words[:2] == ["vllm", "run-batch"]:
                answer_as_vllm_would(words)
            else:
                assert Path(words[0]).name == "isokit", f"cannot run here: {words}"
                # The page says that the rules leave some of these published replies unread.
                assert main(words[1:]) == int("gpt-4o_vision_cot.jsonl" in words), words
    else:
        assert block.language == "text"


def runnable(page):
    return [block for block in blocks_of(page) if not block.skip and block.language != "text"]


@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda page: page.stem)
def test_the_examples_of_a_page_run_in_order(page, study, server):
    variables = {"__name__": "manual"}
    for block in runnable(page):
        assert "://" not in OWN_SERVER.sub("", block.text), "it would reach another host"
        execute(block._replace(text=OWN_SERVER.sub(server.url, block.text)), variables)


def check_command(words):
    program, *arguments = (word for word in words if not re.fullmatch(r"[A-Z_]+=.*", word))
    if Path(program).name == "isokit":
        flags = parser().parse_args(arguments)
        names = {field_name(name) for name, _ in getattr(flags, "changes", None) or ()}
        assert names <= isokit.Settings.model_fields.keys()
    elif program == "make":
        assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
    for path in arguments:
        assert not re.match("(params|timings|tests|docs)/", path) or (ROOT / path).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_names_in_a_page_are_real_even_where_it_cannot_run(page):
    for block in blocks_of(page):
        assert block.language.isalpha(), "MkDocs takes only a language after the fence"
        if block.language == "sh":
            for words in block.commands:
                check_command(words)
        elif block.language == "yaml":
            isokit.Settings.check(yaml.safe_load(block.text))
        elif block.language == "python":
            compile(block.text, page.name, "exec")
    if page.name != "CHANGELOG.md":  # which names what has gone
        text = page.read_text("utf-8")
        assert set(re.findall(r"(?<!from )\bisokit\.(\w+)", text)) <= {*isokit.__all__, "parsers"}
        assert all((ROOT / name).exists() for name in re.findall(r"`(params/[\w.]+)`", text))


def test_the_architecture_names_real_files():
    files = re.findall(r"`([\w/]+\.(?:py|sql))`", (ROOT / "docs/architecture.md").read_text())
    assert files and [name for name in files if not (ROOT / "isokit" / name).is_file()] == []


def test_the_reference_is_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale == [], "run python docs/reference.py"


def test_the_site_builds_with_no_broken_link():
    line = [sys.executable, "-m", "mkdocs", "build", "--strict", "-d", Path("site").absolute()]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "stop_at" in Path("site/search/search_index.json").read_text("utf-8")


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda page: page.stem)
def test_each_link_outside_the_site_leads_to_a_file_and_a_heading(page):
    text = FENCE.sub("", page.read_text("utf-8"))
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    names = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [name for name in names if f"({name})" not in readme] == []


def test_the_readmes_result_is_that_of_the_published_replies(shared):
    trials = isokit.import_replies(shared / "isobench/published/gpt-5-nano", "out", rescore=True)
    row = isokit.gap_table(trials, "all").iloc[0]
    text, image, gap, low, high = (f"{100 * share:.1f}" for share in row["text":"high"])
    assert (
        f"On {row.pairs:,} IsoBench problems, gpt-5-nano scores {text}% as text and {image}% as "
        f"images, a gap of {gap} points (95% interval {low} to {high})."
    ) in " ".join((ROOT / "README.md").read_text("utf-8").split())
