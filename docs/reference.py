"""Write the pages of docs/reference from the code. Usage: python docs/reference.py

Signatures are read from the source, so that a page is the same under every version of Python.
"""

import argparse
import ast
import contextlib
import inspect
import io
import json
import re
import tempfile
import textwrap
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml
from pandas import DataFrame

import isokit
from isokit import benchmarks
from isokit.cli.arguments import parser
from isokit.reports import figures
from isokit.runs.store import Store

FOLDER = Path(__file__).with_suffix("")
PARAMS = Path(__file__).parent.parent / "params"
MARK = "<!-- Written by docs/reference.py. Edit the code, and run that again. -->"

PARAMETERS = """# Parameters

The same names work in a params file, after `-p`, in a notebook's `parameters` cell and as arguments
of `isokit.run`. You may write a list as `[a, b]`, `"a b"` or `"a, b"`. Paths start at the working
folder, and an input that is not there is looked for beside the params file. A params file with no
`output_dir` writes to a folder of its own name under `results`.

An API key is not a parameter, because parameters are saved with the results. Plain `papermill`
saves them before isokit can refuse one, so never give it a key."""

COMMANDS = """# Commands

A command turns its flags into [parameters](parameters.md) and runs the notebooks. It keeps the
executed notebooks in the output folder, under `receipts`. `-p NAME VALUE` sets any parameter.
`--api-key` passes a key on through the environment, so that it is not saved.

| Exit status | Meaning |
|---|---|
| 0 | Every trial has a score. For `infer`, every trial has a reply. |
| 1 | Some trials have none, or the run was stopped by a refused key or a spent quota. |
| 2 | The input is bad, and the model was not called. |
| 130 | The command was interrupted. |"""

COLUMNS = """# Columns

Each section lists the columns of the DataFrame that a function returns. Scores and their
differences are shares, so 0.25 means 25 points. A value that is not known is missing, and never 0.
Intervals are 95%, and [Statistics](../statistics.md) has their formulas."""

PYTHON = """# Python

These are the names that `import isokit` offers. Every function blocks until it is done, and works
the same in a script and in a notebook. Bad input raises `InputError` before any call.
`Settings(**parameters)` holds checked [parameters](parameters.md). A `Report` also has the
attributes `settings`, `caveats` and `look`. Inside `with report.look:`, any figure gets
the report's style."""


def prose(text: str | None) -> str:
    """Markdown would take `<name>` for a tag, unless it is in code."""
    return re.sub(r"`[^`]*`|<", lambda found: found[0] if found[0] != "<" else "&lt;", text or "")


def table(headings: str, rows: Iterable[Iterable[str]]) -> str:
    cells = ([" ".join(prose(cell).split()).replace("|", r"\|") for cell in row] for row in rows)
    head = headings.split(", ")
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *cells))


def parameters_page() -> Iterator[str]:
    yield PARAMETERS
    # Settings has a comment above each group of its fields.
    _, *parts = re.split(r"(?m)^    # ([^.\n]+)\.?(.*)\n\n", inspect.getsource(isokit.Settings))
    fields = isokit.Settings.model_fields
    for title, remark, source in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        names = re.findall(r"(?m)^    (\w+): ", source)
        rows = (
            (f"`{name}`", f"`{json.dumps(fields[name].default)}`", fields[name].description or "")
            for name in names
        )
        yield from (f"## {title}", remark.strip(), table("Parameter, Default, Meaning", rows))
    files = (
        (f"`{file.name}`", file.read_text("utf-8").splitlines()[0].removeprefix("# "))
        for file in sorted(PARAMS.glob("*.yaml"))
    )
    yield from ("## Params files", table("File in `params`, What it runs", files))


def argument_row(action: argparse.Action) -> tuple[str, str, str]:
    value = action.metavar or "|".join(action.choices or ()) or "VALUE"
    value = " ".join(value) if isinstance(value, tuple) else value.replace("|", " or ")
    value = "" if action.nargs == 0 else value + " ..." * (action.nargs in ("+", "*"))
    default = f"`{action.default}`" if action.default else "required" * action.required
    # A flag with no help of its own has that of the parameter that it sets.
    field = None if action.choices else isokit.Settings.model_fields.get(action.dest)
    has_help = action.help and action.help != action.default
    text = str(action.help) % vars(action) if has_help else field and field.description
    return f"`{' '.join([*action.option_strings, value]).strip()}`", default, text or ""


def commands_page() -> Iterator[str]:
    (commands,) = (action.choices for action in parser()._actions if action.dest == "command")
    assert isinstance(commands, dict)
    yield COMMANDS
    for name, command in commands.items():
        actions = [a for a in command._actions if argparse.SUPPRESS not in (a.help, a.default)]
        actions.sort(key=lambda action: action.option_strings)
        rows = map(argument_row, actions)
        yield from (
            f"## isokit {name}",
            command.description,
            table("Argument, Default, Meaning", rows),
        )


def real_tables(folder: str) -> dict[str, DataFrame]:
    """Of a tiny run that has something of every kind, so that no optional column is missing."""

    def guess(request: isokit.Request) -> str:
        return r"\boxed{[0, 0, 1, 1]}" if request.system else r"\boxed{2}"

    models = [{"model": guess, "name": f"step {n}", "tags": {"NAME": n}} for n in (0, 1)]
    run: dict[str, Any] = {"output_dir": folder, "max_samples": 1}
    methods = ["direct", "blind", "transcribe"]
    varied = {"variants": ["rendering:dark"], "tolerance": "1%"}
    isokit.run(**run, **varied, models=models, tasks=["graph_maxflow"], methods=methods)
    isokit.run(**run, models=[guess], benchmark="visreason", tasks=["class_1"])
    isokit.run(**run, models=[guess], tasks=["math_parity"], stop_at="sign")
    run["max_samples"] = 3
    isokit.run(**run, models=[guess], tasks=["math_parity"], methods=["conflict"])
    logged = DataFrame({"id": [1], "answer": [2], "reply": ["2"], "verdict": [1], "name": ["a"]})
    isokit.import_replies(logged, folder)
    with Store(folder) as store:  # what a blind review and an export leave
        row = store.query(store.plans).rows("FROM result WHERE score_machine >= 0")[0]
        review = {"subject": f"{row['trial']}:{row['reply_id']}", "label": row["label"], "score": 1}
        store.journal.append("reviews", {"kind": "blind", "source": "all", **review})
        store.journal.append("exports", {"problems": [["custom", "data", "1"]]})

    results = isokit.load_results(folder)
    a, b = ({"tag_NAME": n, "method": "direct", "view": "image"} for n in (0, 1))
    names = "gap_table accuracy_table compare_models checkpoint_table method_table gap_parts"
    names += " robustness_table rendering_table conflict_table level_table class_table usage_table"
    return {
        "load_results": results.rename(columns={"meta_name": "meta_NAME"}),
        "load_changes": isokit.load_changes(folder),
        "contrast": isokit.contrast(results, a, b),
        "audit": isokit.audit("generated", ["graph_maxflow"], 1),
        **{name: getattr(isokit, name)(results) for name in names.split()},
    }


def columns_page() -> Iterator[str]:
    meanings = yaml.safe_load((FOLDER / "columns.yaml").read_text("utf-8"))
    shared, quiet = meanings.pop("shared"), io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(quiet),
        contextlib.redirect_stderr(quiet),
    ):
        frames = real_tables(folder)
    yield COLUMNS
    for name in {**meanings, **frames}:
        own, rows = meanings.get(name, {}), dict[str, list[str]]()
        entries = [*own.items(), *shared.items()]
        for column in frames[name]:
            fitting = (
                meaning
                for patterns, meaning in entries
                if any(fnmatchcase(column, pattern) for pattern in patterns.split())
            )
            if not (meaning := next(fitting, None)):
                raise SystemExit(f'columns.yaml gives the column "{column}" of {name} no meaning.')
            rows.setdefault(meaning, []).append(f"`{column}`")
        for patterns in (patterns for patterns in own if own[patterns] not in rows):
            raise SystemExit(f'columns.yaml explains "{patterns}", but {name} has no such column.')
        cells = ((", ".join(columns), meaning) for meaning, columns in rows.items())
        yield from (f"## {name}", table("Column, Meaning", cells))


def signature(name: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    if any("property" in ast.unparse(each) for each in function.decorator_list):
        return f"`{name}`"
    arguments = function.args
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"`{name}({ast.unparse(arguments)})`"


def fields_of(node: ast.ClassDef, source: str) -> str:
    """The class's fields as they are written, with the comments among them."""
    if not (fields := [each for each in node.body if isinstance(each, ast.AnnAssign)]):
        return ""
    start = node.body[0].end_lineno if ast.get_docstring(node) else node.lineno
    lines = "\n".join(source.splitlines()[start : fields[-1].end_lineno]).strip("\n")
    return f"```python\nclass {node.name}:\n{lines}\n```"


def described(name: str, value: Any) -> Iterator[str]:
    source = textwrap.dedent(inspect.getsource(value))
    node: Any = ast.parse(source).body[0]
    yield f"### {name}"
    if not isinstance(node, ast.ClassDef):
        yield from (signature(name, node), prose(ast.get_docstring(node)))
        return
    yield from (prose(ast.get_docstring(node)), fields_of(node, source))
    members = [
        (signature(name if is_init else each.name, each), ast.get_docstring(each) or "")
        for each in node.body
        if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
        if (is_init := each.name == "__init__") or not each.name.startswith("_")
    ]
    yield table("Member, Meaning", members) if members else ""


def functions_of(module: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in inspect.getmembers(module, inspect.isfunction)
        if value.__module__ == module.__name__ and not name.startswith("_")
    }


def python_page() -> Iterator[str]:
    public = {name: getattr(isokit, name) for name in isokit.__all__ if name != "Settings"}
    drawings = {name: getattr(benchmarks, name) for name in benchmarks.FIGURES}
    classes = {name: v for name, v in public.items() if inspect.isclass(v)}
    sections: dict[str, dict[str, Any]] = {
        "Functions": {name: v for name, v in public.items() if callable(v) and name not in classes},
        "Classes": classes,
        "isokit.figures": functions_of(figures) | drawings,
        "isokit.tables": functions_of(isokit.tables),
        "isokit.charts": functions_of(isokit.charts),
    }
    yield PYTHON
    for title, members in sections.items():
        module = title.partition(".")[2]
        yield from (f"## {title}", prose(inspect.getdoc(public[module])) if module else "")
        for name in sorted(members):
            yield from described(f"{module}.{name}".lstrip("."), members[name])


def pages() -> dict[Path, str]:
    makers = parameters_page, commands_page, columns_page, python_page
    return {
        FOLDER / make.__name__.replace("_page", ".md"): "\n\n".join(filter(None, [*make(), MARK]))
        + "\n"
        for make in makers
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
