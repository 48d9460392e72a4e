"""Every parameter: its name, type, default, help and checks."""

from __future__ import annotations

import ast
import contextlib
import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from isokit import registry
from isokit.benchmark import Benchmark
from isokit.core import InputError, suggest
from isokit.files import MAX_SETTINGS_BYTES, by_field_name, find, read_text
from isokit.functions import imported
from isokit.loaders.images import MAX_SIDE
from isokit.loaders.tables import is_file_name
from isokit.methods import Method
from isokit.methods import resolve as resolve_methods
from isokit.models import catalog, check_url
from isokit.scorers.conventions import Convention
from isokit.setting_types import (
    Amount,
    Colour,
    Count,
    Data,
    Encoding,
    Filters,
    FromText,
    Levels,
    Lower,
    Margin,
    Methods,
    Named,
    Options,
    Place,
    Prices,
    Sources,
    Spec,
    StopAt,
    Styles,
    Tasks,
    Texts,
    Urls,
    Words,
    as_list,
    several,
)
from isokit.typed_yaml import parse_yaml

MAX_REPEATS = 10_000
# What a report has until these are set. After that, they stay with its folder until they are set anew.
REPORT_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("image_view", "baseline", "audit", "paper")),
    **{name: [] for name in ("group_by", "contrasts", "model_order")},
    **{name: {} for name in ("labels", "colours", "prices")},
    "figure_style": "report",
    "figure_width": 3.25,
}

_SECRET = re.compile(
    r"(?i)(.*[_-])?(api[_-]?key|authorization|password|secret)|key"
    r"|((api|auth|access|hf|x)[_-]?)*token"
)


def _about(text: str, default: Any) -> Any:
    return Field(default, description=text)


class Contrast(BaseModel):
    """The arguments of `isokit.contrast`, and a name for the report."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    a: dict[str, Any]
    b: dict[str, Any]
    by: str = "all"
    measure: Literal["score", "gap"] = "score"
    name: str = ""


def _contrasts(value: Any) -> Any:
    return several(parse_yaml(value, "contrasts") if isinstance(value, str) else value)


class Settings(BaseModel):
    """The defaults are the quickstart's."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    output_dir: Place = _about(
        "Where replies are stored and reports are written.", "results/quickstart"
    )
    models: Annotated[list[Spec], BeforeValidator(as_list)] = _about(
        "Names, or mappings with `model` and more.", [catalog.QUICKSTART_MODEL]
    )
    benchmark: Named = _about(
        "A built-in benchmark's name, a `Benchmark`, or `module:attribute`.", "isobench"
    )
    data: Data = _about(
        "`generated`, `hub`, `hub@REVISION`, a folder, a table's file, `hf://datasets/OWNER/NAME`, "
        "a DataFrame or a `Dataset`.",
        "generated",
    )
    config: str | None = _about("Of a data set on the hub.", None)
    split: str | None = _about("Of a data set on the hub. None: its only one.", None)
    columns: Annotated[dict[str, str], FromText] = _about(
        "Our column names to a table's, as in `{choices: options, id: pid}`.", {}
    )
    skip_bad_rows: bool = _about("Go on without a table's bad rows, and say so.", False)
    encoding: Encoding | None = _about(
        "Of the data's text files, such as `cp1253`. None: UTF-8, -16, -32 or Windows-1252.", None
    )
    tasks: Tasks = _about("Tasks, classes or spreadsheets. Empty: all that the data has.", [])
    max_samples: Count | None = _about(
        "So many problems of each task, drawn at random. None: all, or 20 generated in all.", None
    )
    first_rows: bool = _about(
        "Take the first rows, as a reference tool does, and not a draw.", False
    )
    stop_at: StopAt | None = _about(
        "`sign`, or a half-width such as `0.05`: stop a model when its gap is known so well.", None
    )
    seed: int = _about("Seed of generated problems, and of every random draw.", 0)
    level: Levels = _about("Size of generated problems, 1 to 5, or a list to sweep.", 1)
    views: Words = _about("View names, or `all`. Empty: the image and the default text view.", [])
    modalities: Words = _about("Keep the `text` side, the `image` side or both.", ["text", "image"])
    methods: Methods = _about(
        "Names such as `scratchpad` or `vote_5`, functions, or `module:attribute`. Empty: "
        "`direct`, or the benchmark's own default.",
        [],
    )
    second_model: Spec = _about(
        'The model that gets a method\'s requests with `role="second"`.', None
    )
    system: str | None = _about("A system prompt, ahead of any that the benchmark has.", None)
    renderings: Words = _about("The drawings that `rerendered` asks about. Empty: all.", [])
    repeats: Annotated[Count, Field(le=MAX_REPEATS)] = _about("How often each problem is asked.", 1)
    prompt_style: Styles = _about(
        "`short`, `long`, `bare`, a list to sweep, or `auto`: bare for a tiny model, else short.",
        "auto",
    )
    prompt_dir: Place | None = _about("A folder of templates that replace ours.", None)
    temperature: Annotated[float, Field(ge=0, le=10)] | None = _about("None: not sent.", None)
    max_tokens: Count | None = _about("Cap on a reply, reasoning included.", None)
    reasoning_effort: str | None = _about("Such as `low` or `high`, in each provider's form.", None)
    options: Options = _about("Further request fields, passed through.", {})
    base_url: Urls = _about("An OpenAI-compatible server, or a list of its replicas.", None)
    deployment: str | None = _about(
        "Names the weights behind a server or a function. None: its URL or values, and its name.",
        None,
    )
    max_image_side: Annotated[int, Field(ge=28, le=MAX_SIDE)] = _about(
        "Larger images are scaled down.", MAX_SIDE
    )
    concurrency: Count = _about("The most requests in flight, for each model.", 8)
    requests_per_minute: Amount | None = _about("A cap for each model. None: no cap.", None)
    tokens_per_minute: Amount | None = _about("A cap for each model. None: no cap.", None)
    max_cost: Amount | None = _about("Stop before spending more US dollars than this.", None)
    prices: Prices = _about(
        "Dollars for a million tokens, as in `{my-model: {input: 1, output: 4}}`.", {}
    )
    batch: bool = _about("Use the provider's batch API: half the price, within a day.", False)
    cluster: Annotated[str, Lower] | None = _about(
        "`local`, `local:N` or a Dask scheduler's address.", None
    )
    max_retries: Annotated[int, Field(ge=0)] = _about("Retries of a call that may yet succeed.", 5)
    timeout: Annotated[float, Field(gt=0, le=1e6)] = _about("Seconds to wait for one reply.", 600)
    resume: bool = _about("False: ask again. An old reply stands until a new one arrives.", True)
    fresh_start: bool = _about("Ask again, and count no earlier reply of these tasks.", False)
    dry_run: bool = _about("Check the input and estimate the cost, but make no call.", False)
    verbose: bool = _about("Print every retry and failure.", False)

    source: Sources = _about("Results or replies from elsewhere, to import.", None)
    source_names: Annotated[dict[Literal["model", "task", "view"], str], FromText] = _about(
        "The `model`, `task` and `view` of a table of replies that names none.", {}
    )
    rescore: bool = _about(
        "Score every reply anew, in place of a logged verdict or an earlier `scorer`'s.", False
    )
    judge_model: Spec = _about(
        "The model that reads what the rules cannot, and judges free text. None: a model behind "
        "an API or a server reads its own replies, and nothing judges. `none`: no model at all.",
        None,
    )
    protocol: Annotated[Literal["reference", "corrected"], Lower] | None = _about(
        "`reference` or `corrected`. None: as judged before, else corrected.", None
    )
    box_convention: str | None = _about(
        "How boxes are written. None: as declared before, else by model family.", None
    )
    tolerance: Margin | None = _about(
        "For numbers, unless a row has its own: `0.01`, or `1%`. None: as before, else 0.", None
    )
    scorer: Any = _about("Your own scorer: a function, or `module:attribute`.", None)
    only: Filters = _about("Narrow judging and reports, as in `{model: [a, b]}`.", {})

    # The settings of a report. Those of REPORT_SETTINGS are kept with the folder.
    image_view: str | None = _about("The image side of a gap, where a problem has several.", None)
    group_by: Words | None = _about("Columns such as `meta_subject`, to split results by.", None)
    contrasts: Annotated[list[Contrast], BeforeValidator(_contrasts)] | None = _about(
        "Comparisons to add, as in `[{a: {method: cot}, b: {method: nocot}, by: task}]`.", None
    )
    baseline: str | None = _about("The model that the others are compared with.", None)
    figure_style: Annotated[Literal["report", "paper"], Lower] | None = _about(
        "`report`, or `paper`: of `figure_width`, with the words in a caption file.", None
    )
    figure_width: Annotated[float, Field(ge=2.5, le=20)] | None = _about(
        "In inches, for `paper`. At first it is 3.25.", None
    )
    labels: Annotated[dict[str, str], FromText] | None = _about(
        "What figures call models, tasks and views, as in `{openai/gpt-6-luna: Luna}`.", None
    )
    model_order: Texts | None = _about("The models that come first in figures.", None)
    colours: Annotated[dict[str, Colour], FromText] | None = _about(
        "By model, as in `{ours: '#D55E00'}`.", None
    )
    paper: bool | None = _about("Add the benchmark's paper's tables, from its cited numbers.", None)
    audit: Place | None = _about(
        "An `audit.csv`, to add tables without its rows. At first, any in `output_dir`.", None
    )
    figures: bool = _about("False: draw nothing.", True)
    radar_plots: bool = _about("Draw the reference tool's radar plots.", True)
    task_breakdown: bool = _about("Write the reference tool's `task_breakdown_report.csv`.", True)
    save_detailed_results: bool = _about("Write its `detailed_results.json`.", False)

    @property
    def judge(self) -> Any:
        """The judge that is named, if any."""
        return None if str(self.judge_model).lower() in ("none", "false") else self.judge_model

    @property
    def for_reports(self) -> dict[str, Any]:
        """The settings of a report that are set."""
        given = self.model_dump(include={*REPORT_SETTINGS}, exclude_none=True)
        return {name: value for name, value in given.items() if value or name != "prices"}

    def with_kept(self, kept: Mapping[str, Any]) -> Settings:
        """With the settings of a report as its folder keeps them."""
        report = Settings.check(REPORT_SETTINGS | dict(kept))
        return self.model_copy(update={name: getattr(report, name) for name in REPORT_SETTINGS})

    @property
    def own_scorer(self) -> Callable[..., Any] | None:
        return imported(self.scorer)

    @property
    def generates(self) -> bool:
        return isinstance(self.data, str) and self.data == "generated"

    @property
    def chosen_benchmark(self) -> Benchmark:
        return registry.resolve(self.benchmark)

    @property
    def chosen_methods(self) -> list[Method]:
        """Empty if each task is to be asked by its benchmark's default."""
        return resolve_methods(self.methods, self.chosen_benchmark)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        resolve_methods(self.methods, registry.resolve(self.benchmark))
        if unknown := [side for side in self.modalities if side not in _SIDES]:
            hint = suggest(unknown[0], _SIDES)
            raise ValueError(f'modalities: "{unknown[0]}" is not known here. {hint}')
        if unknown := sorted(self.only.keys() - _FILTERS):
            hint = suggest(unknown[0], _FILTERS)
            raise ValueError(f'only: cannot narrow by "{unknown[0]}". {hint}')
        if self.stop_at and self.batch:
            raise ValueError("stop_at needs each reply before it asks on. Turn batch off.")
        if self.scorer is not None and not callable(self.own_scorer):
            raise ValueError(f"scorer: {self.scorer!r} is not a function. Write module:attribute.")
        for url in several(self.base_url):
            check_url(url, "base_url")
        for name, price in self.prices.items():
            if len(price) < 2:
                raise ValueError(f"prices: give {name} both an input and an output price.")
        if self.cluster and not re.fullmatch(_CLUSTER, self.cluster):
            raise ValueError(
                "cluster: write local, local:2, or an address such as tcp://HOST:8786."
            )
        if self.box_convention:
            Convention.parse(self.box_convention)
        if Path(self.output_dir).is_file():
            raise ValueError(f"output_dir: {self.output_dir} is a file. Name a folder.")
        return self

    def __init__(self, **values: Any) -> None:
        if unknown := sorted(values.keys() - type(self).model_fields.keys()):
            raise InputError(f'no parameter "{unknown[0]}". {_nearest(unknown[0])}')
        super().__init__(**values)

    @classmethod
    def check(cls, values: Mapping[str, Any], where: str = "parameters") -> Settings:
        """Settings from values, or an InputError that names the first fault and its fix."""
        _refuse_secrets(values, where)
        blank = [
            name
            for name, value in values.items()
            if value is None or (isinstance(value, str) and not value.strip())
        ]
        values = {name: value for name, value in values.items() if name not in blank}
        try:  # an import is not a request for the quickstart's model
            return cls(**({"models": []} if "source" in values else {}) | values)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            place = f"{fault['loc'][0]} is {fault['input']!r:.60}: " if fault["loc"] else ""
            if fault["type"] in ("missing", "extra_forbidden"):
                place = f'{fault["loc"][0]}, "{fault["loc"][-1]}": '
            raise InputError(
                f"{where}: {place}{fault['msg'].removeprefix('Value error, ')}"
            ) from None

    def check_names(self, plans: Sequence[Any]) -> None:
        """Raises if a parameter names a model, a task or the like that none of these plans has."""
        known = {
            name: {getattr(plan, name) for plan in plans} for name in (*_FILTERS, "view", "domain")
        }
        for plan in plans:
            for tag, value in plan.tags.items():
                known.setdefault(f"tag_{tag}", set()).add(value)
        known["name"] = {*map(str, set().union(*known.values()))} | {*_SIDES}
        named = [
            *(("only", {"name" if key == "model" else key: own}) for key, own in self.only.items()),
            *(("contrasts", side) for each in self.contrasts or () for side in (each.a, each.b)),
            ("baseline", {"model": self.baseline}),
            ("image_view", {"view": self.image_view}),
            ("model_order", {"model": self.model_order}),
            ("colours", {"model": list(self.colours or ())}),
            ("labels", {"name": list(self.labels or ())}),
        ]
        for parameter, wanted in named if plans else ():
            for column, values in wanted.items():
                found = known.get(column, set() if column.startswith("tag_") else None)
                if found is not None and (absent := [v for v in several(values) if v not in found]):
                    hint = suggest(absent[0], sorted(map(str, found)))
                    raise InputError(
                        f'{parameter}: no run here has the {column} "{absent[0]}". {hint}'
                    )

    def narrowed(self, plans: Sequence[Any]) -> Settings:
        """These settings for one run's own plans, which leaves others in its folder as they are."""
        only = {name: sorted({getattr(plan, name) for plan in plans}) for name in _FILTERS}
        return self.model_copy(update={"only": only}) if plans else self

    def selects(self, plan: Any) -> bool:
        """Whether `only` lets a plan through. A model may be named by its folder."""
        return all(
            getattr(plan, name) in wanted or (name == "model" and plan.folder in wanted)
            for name, wanted in self.only.items()
        )


_SIDES = ("text", "image")
_FILTERS = ("model", "benchmark", "task", "method", "folder")
_CLUSTER = r"local(:[1-9]\d*)?|(?!local:)(?!https?:)\S+:\d+|(?!https?:)\w+://\S+"
_OTHER_NAMES = {"limit": "max_samples", "sample": "max_samples", "model": "models"}
_OTHER_NAMES |= {"judge": "judge_model", "parser_model": "judge_model"}


def _nearest(name: str) -> str:
    hint = suggest(name, [*Settings.model_fields, *_OTHER_NAMES])
    if not hint.startswith("Did"):
        return "docs/parameters.md lists them all."
    return re.sub(r'(?<=")\w+(?=")', lambda near: _OTHER_NAMES.get(near[0], near[0]), hint)


def _refuse_secrets(value: Any, where: str) -> None:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(InputError):
            value = parse_yaml(value, where)
    for name in value if isinstance(value, Mapping) else ():
        if _SECRET.fullmatch(str(name)) and "${" not in str(value[name]):
            raise InputError(
                f'{where}: "{name}" looks like a key, and parameters are saved with the results. '
                "Put it in the environment or in .env."
            )
    inner = (
        value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    )
    for item in inner:
        _refuse_secrets(item, where)


def read_params(path: Path) -> dict[str, Any]:
    """A params file's values. An input that is not under the working folder is looked for
    beside the file."""
    values = parse_yaml(read_text(path, MAX_SETTINGS_BYTES), str(path), parameter="")
    if not isinstance(values, dict):
        raise InputError(f'{path}: expected lines of the form "name: value".')

    def located(item: Any) -> Any:
        if not isinstance(item, str) or item in ("hub", "generated") or find(Path(), item).exists():
            return item
        return str(beside) if (beside := find(path.parent, item)).exists() else item

    values = by_field_name(values, str(path))
    for name in {"data", "prompt_dir", "source", "audit"} & values.keys():
        values[name] = located(values[name])
    if "tasks" in values:
        values["tasks"] = [
            located(t) if is_file_name(str(t)) else t for t in as_list(values["tasks"], "tasks")
        ]
    return values


def parameters_in(variables: Mapping[str, Any]) -> list[str]:
    """The names that are parameters. What `import figures` left under such a name is none."""

    def is_imported(name: str) -> bool:
        takes_code = name in ("models", "methods", "scorer") or name.endswith("_model")
        value = variables[name]
        return inspect.ismodule(value) or (inspect.isfunction(value) and not takes_code)

    return [name for name in Settings.model_fields if name in variables and not is_imported(name)]


def notebook_settings(variables: Mapping[str, Any]) -> Settings:
    """The settings in a notebook's `globals()`. papermill only warns of a misspelt one.

    JupyterLab starts a kernel in notebooks/. This moves it up a level, so that paths and `.env`
    mean what they mean on the command line.
    """
    if "JPY_SESSION_NAME" in os.environ and Path.cwd().name == "notebooks":
        os.chdir("..")
    names = parameters_in(variables)
    for cell in variables.get("In", ()):
        if cell.startswith("# Parameters\n"):  # the cell that papermill injects
            lines = [node for node in ast.parse(cell).body if isinstance(node, ast.Assign)]
            names += [line.targets[0].id for line in lines if isinstance(line.targets[0], ast.Name)]
    return Settings.check({n: variables[n] for n in names if not n.startswith("PAPERMILL_")})
