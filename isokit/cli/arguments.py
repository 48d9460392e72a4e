"""The commands' flags. Most are named after the parameter that they set, and have its help."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser
from importlib.metadata import version
from typing import Any

from isokit.models.catalog import DEFAULT_MODEL
from isokit.settings import Settings

_LISTS = ("tasks", "level", "modalities", "views", "methods", "variants", "group_by")
# The flags that take no value, with the parameter that each sets and its value.
_SWITCHES: dict[str, tuple[str, Any]] = {
    "no_resume": ("resume", False),
    "no_figures": ("figures", False),
    "no_radar_plots": ("radar_plots", False),
    "generate_radar_plots": ("radar_plots", True),
    "include_task_breakdown": ("task_breakdown", True),
    "random_rows": ("first_rows", False),
    **{f"{style}_prompts": ("prompt_style", style) for style in ("short", "long", "bare")},
}
_CALLING = (
    "base_url api_key concurrency max_retries timeout requests_per_minute tokens_per_minute "
    "max_cost prices batch cluster verbose"
)
_TABLES = "encoding columns config split skip_bad_rows"
_ASKING = (
    f"{_CALLING} data {_TABLES} tasks max_samples first_rows random_rows seed repeats temperature "
    "max_tokens reasoning_effort options deployment system prompt_dir resume no_resume fresh_start "
    "dry_run"
)
_REPORTING = (
    "group_by baseline image_view figure_style figure_width labels no_figures no_radar_plots "
    "generate_radar_plots"
)
_SCORING = "protocol box_convention tolerance data"


def _add_flags(command: ArgumentParser, names: str) -> None:
    for name in names.split():
        flag, field = f"--{name.replace('_', '-')}", Settings.model_fields.get(name)
        text = field.description.replace("%", "%%") if field and field.description else None
        if name == "api_key":
            text = "The model's key. It is passed on through the environment, and never saved."
        if name in _SWITCHES or (field and field.annotation is bool):
            parameter, value = _SWITCHES.get(name, (name, True))
            text = text or f"Sets {parameter} to {value}."
            command.add_argument(flag, dest=parameter, action="store_const", const=value, help=text)
        else:
            command.add_argument(flag, nargs="+" if name in _LISTS else None, help=text)


def parser() -> ArgumentParser:
    top = ArgumentParser("isokit", description="Does a multimodal model reason from what it sees?")
    top.add_argument("--version", action="version", version=f"isokit {version('isokit')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str, flags: str = "", output_dir: str | None = None) -> ArgumentParser:
        """An empty `output_dir` must be given."""
        command = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        _add_flags(command, flags)
        if output_dir is not None:
            command.add_argument(
                "--output-dir", default=output_dir, required=not output_dir, help=output_dir
            )
        if name in ("run", "export", "report"):
            command.add_argument("params", metavar="PARAMS.yaml" + " or DIR" * (name == "report"))
            pair: Any = {"nargs": 2, "action": "append", "metavar": ("NAME", "VALUE")}
            command.add_argument("-p", dest="changes", help="Sets any parameter.", **pair)
        for old in ("--sample", "--parser-model") if name in ("eval", "infer", "import") else ():
            is_the_tools = (name, old) == ("eval", "--parser-model")
            command.add_argument(old, help="Same as --judge-model." if is_the_tools else SUPPRESS)
        return command

    add("run", "Ask, judge and report, as a params file says.")
    add(
        "report",
        "Make the report of a params file or a folder anew. It calls no model.",
        _REPORTING,
    )
    add("export", "Write a run's unanswered requests as OpenAI Batch input.").add_argument(
        "--to", metavar="FILE", required=True
    )
    flags = "level modalities views methods stop_at tolerance second_model judge_model"
    flags += " variants variants_each save_detailed_results"
    flags = f"{_ASKING} {flags} short_prompts long_prompts bare_prompts {_REPORTING}"
    command = add(
        "eval", "Run IsoBench or a table, with IsoBench-Eval's flags.", flags, "isobench_results"
    )
    command.add_argument("--model", default=DEFAULT_MODEL, help="%(default)s by default.")

    flags = f"include_task_breakdown audit prices verbose {_REPORTING}"
    command = add(
        "aggregate", "Report on a folder, with IsoBench-Eval's flags.", flags, "isobench_results"
    )
    command.add_argument("--models", nargs="+", help="All by default.")

    command = add("infer", "Ask VisReason's questions, as its own tool does.", _ASKING, "results")
    command.add_argument("model", metavar="MODEL")
    command.add_argument("methods", nargs="?", choices=("cot", "nocot"), default="nocot")
    command.add_argument("--host", help="Of a vLLM server: localhost by default.")
    command.add_argument("--port", type=int, help="Of a vLLM server: 8000 by default.")

    command = add(
        "judge",
        "Judge a folder of VisReason's results, as its own tool does.",
        f"{_SCORING} {_CALLING}",
    )
    command.add_argument("judge_model", metavar="JUDGE_MODEL")
    command.add_argument("folder", metavar="FOLDER")

    flags = f"rescore judge_model {_TABLES} {_SCORING} {_REPORTING} {_CALLING}"
    command = add(
        "import", "Read replies or results from elsewhere, and report on them.", flags, ""
    )
    command.add_argument("source", nargs="+", metavar="SOURCE")
    for name in ("model", "task", "view"):
        command.add_argument(f"--{name}", help="Of a table that names none.")

    text = "Score a folder's replies anew. It calls no model but a judge that you name."
    add("rescore", text, f"judge_model {_SCORING} {_CALLING}").add_argument(
        "output_dir", metavar="DIR"
    )

    command = add("generate", "Write a folder of fresh problems.", "tasks seed level cluster", "")
    command.add_argument("--n", dest="max_samples", metavar="N", help="Problems of each task.")

    command = add(
        "audit",
        "Check IsoBench's labels, and write audit.csv.",
        "data tasks max_samples seed level",
        "",
    )
    command.add_argument(
        "--engine", metavar="PATH", help="A UCI engine: stockfish by default, if it is installed."
    )

    add("init", "Copy out the notebooks and the params files.").add_argument(
        "folder", metavar="DIR"
    )
    add("lab", "Open JupyterLab on the notebooks.").add_argument(
        "options", nargs="*", default=[], metavar="OPTION", help="JupyterLab's own, after --."
    )
    return top
