"""Each command turns its flags into parameters, and runs notebooks."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from isokit.cli.copies import copy_out
from isokit.cli.pipeline import EVERY_STEP, INFERENCE, JUDGING, REPORT, run_steps
from isokit.core import InputError, counted
from isokit.files import field_name, find, shipped, write_atomic
from isokit.loaders.tables import is_table
from isokit.models import catalog
from isokit.runs import cluster, model_specs
from isokit.runs.importing import require_results
from isokit.runs.inference import export_requests
from isokit.runs.store import Store
from isokit.settings import Settings, read_params

Flags = dict[str, Any]


def _settings(values: Flags, where: str) -> Settings:
    """A key given as a flag or a parameter moves to the environment, which no notebook saves."""
    key = values.pop("api_key", None)
    settings = Settings.check(values, where)
    if key:
        if len(variables := model_specs.key_variables(settings)) > 1:
            raise InputError(f"{where}: one api_key cannot serve several providers. Use .env.")
        os.environ.update(dict.fromkeys(variables, str(key)))
    return settings


def _params(flags: Flags) -> tuple[Flags, str]:
    """The values of a params file with those of -p, and their place for messages."""
    path, changes = Path(flags.pop("params")), flags.pop("changes", ())
    values: Flags = (
        {"output_dir": path}
        if path.is_dir()
        else {"output_dir": f"results/{path.stem}"} | read_params(path)
    )
    for name, text in ((field_name(name), text) for name, text in changes):
        values[name] = None if text in ("null", "None") else text
    return values | flags, f"{path} with -p" if changes else str(path)


def run(flags: Flags) -> int:
    return run_steps(_settings(*_params(flags)), EVERY_STEP)


def report(flags: Flags) -> int:
    return run_steps(_settings(*_params(flags)), REPORT)


def export(flags: Flags) -> int:
    export_requests(flags.pop("to"), **_settings(*_params(flags)).model_dump())
    return 0


def evaluate(flags: Flags) -> int:
    if parser_model := flags.pop("parser_model", None):
        is_retired = (
            parser_model == "gpt-3.5" and "base_url" not in flags
        )  # IsoBench-Eval's default
        flags.setdefault("judge_model", catalog.DEFAULT_PARSER if is_retired else parser_model)
    values = {"data": "hub", "models": [flags.pop("model")], **flags}
    # IsoBench-Eval takes the first rows. A table of one's own is no job of that tool's.
    is_isobench = not any(map(is_table, [values["data"], *values.get("tasks", ())]))
    return run_steps(_settings({"first_rows": is_isobench, **values}, "eval"), EVERY_STEP)


def aggregate(flags: Flags) -> int:
    only = {"model": flags.pop("models")} if "models" in flags else {}
    return run_steps(
        _settings({"task_breakdown": False, "only": only, **flags}, "aggregate"), REPORT
    )


def infer(flags: Flags) -> int:
    if "host" in flags or "port" in flags:
        if "base_url" in flags:
            raise InputError("infer: give --base-url, or --host and --port, but not both.")
        host = flags.pop("host", "localhost")
        host = f"[{host}]" if host.count(":") > 1 else host
        flags["base_url"] = f"http://{host}:{flags.pop('port', 8000)}/v1"
    data = "data" if find(Path(), "data/datasets.json").exists() else "hub"
    values = {
        "benchmark": "visreason",
        "protocol": "reference",
        "data": data,
        "models": [flags.pop("model")],
    }
    return run_steps(_settings(values | flags, "infer"), [INFERENCE])


def judge(flags: Flags) -> int:
    require_results(folder := Path(flags.pop("folder")))
    only, whole = {"benchmark": ["visreason"]}, folder.resolve()
    if any(plan.folder == whole.name for plan in Store(whole.parent).plans):  # one of our own runs
        only["folder"] = [whole.name]
        folder = folder.parent if folder.parent.resolve() == whole.parent else whole.parent
    classes = {file.name.split("_")[1] for file in whole.rglob("class_*_results.json*")}
    if classes and classes <= {"1", "2"}:
        flags["judge_model"] = "none"  # boxes need no judge, and the tool takes any name for it
    elif "base_url" in flags:
        flags["judge_model"] = {"model": flags["judge_model"], "base_url": flags.pop("base_url")}
    values = {
        "benchmark": "visreason",
        "protocol": "reference",
        "rescore": True,
        "models": [],
        "output_dir": folder,
    }
    return run_steps(_settings(values | flags, "judge"), [JUDGING, *REPORT], only)


def import_(flags: Flags) -> int:
    if not flags.get("rescore") and flags.keys() & {"protocol", "box_convention"}:
        raise InputError("import: --protocol and --box-convention change verdicts. Add --rescore.")
    flags["source_names"] = {n: flags.pop(n) for n in ("model", "task", "view") if n in flags}
    return run_steps(_settings(flags, "import"), [JUDGING, *REPORT])


def rescore(flags: Flags) -> int:
    require_results(Path(flags["output_dir"]))
    return run_steps(
        _settings(flags | {"rescore": True, "models": []}, "rescore"), [JUDGING, *REPORT]
    )


def generate(flags: Flags) -> int:
    from isokit.benchmarks.isobench import generators
    from isokit.benchmarks.visreason import loader as visreason
    from isokit.benchmarks.visreason.sample import write_visreason_sample

    settings = Settings.check(flags, "generate")
    folder, count, seed = Path(settings.output_dir), settings.max_samples, settings.seed
    names = [task for task in settings.tasks if field_name(task) != "visreason"]
    if names or not settings.tasks:
        executor = cluster.executor(settings)
        for path in generators.write_folder(folder, names, count, seed, settings.level, executor):
            print(f"Wrote {path}.")
    if len(names) < len(settings.tasks):
        path = write_visreason_sample(folder, count or visreason.SAMPLE_QUESTIONS, seed)
        print(f"Wrote {path}. {visreason.SAMPLE}")
    return 0


def audit(flags: Flags) -> int:
    from isokit.benchmarks.isobench import audits
    from isokit.reports.formats import to_csv

    engine = flags.pop("engine", None)
    settings = Settings.check({"data": "hub"} | flags, "audit")
    findings = audits.audit(
        settings.data, settings.tasks, settings.max_samples, settings.seed, settings.level, engine
    )
    path = write_atomic(Path(settings.output_dir) / "audit.csv", to_csv(findings))
    write_atomic(path.with_suffix(".txt"), (summary := audits.summary(findings)) + "\n")
    print(f"{summary}\n\nFindings: {path}")
    return 0


def init(flags: Flags) -> int:
    """A file that is there already is the user's, and stays as it is."""
    folder, copied = Path(flags["folder"]), 0
    for name, pattern in (("notebooks", "*.ipynb"), ("params", "*.yaml")):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file in shipped(name).glob(pattern):
            if not (copy := folder / name / file.name).exists():
                copy_out(file, copy) if name == "notebooks" else shutil.copyfile(file, copy)
                copied += 1
    print(f"Copied {counted(copied, 'file')} into {folder / 'notebooks'} and {folder / 'params'}.")
    return 0


def lab(flags: Flags) -> int:
    if not Path("notebooks/00_tour.ipynb").exists():
        init({"folder": "."})
    start = "--LabApp.default_url=/lab/tree/notebooks/00_tour.ipynb"
    return subprocess.call([sys.executable, "-m", "jupyterlab", start, *flags["options"]])


COMMANDS: dict[str, Callable[[Flags], int]] = {
    "eval": evaluate,
    "import": import_,
    **{
        f.__name__: f
        for f in (run, report, export, aggregate, infer, judge, rescore, generate, audit, init, lab)
    },
}
