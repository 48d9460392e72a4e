"""Every parameter: its name, type, default, help and checks."""

import contextlib
import difflib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from isokit import methods, registry, variants
from isokit.benchmark import Benchmark
from isokit.core import InputError, suggest
from isokit.files import MAX_SETTINGS_BYTES, by_field_name, find, read_text
from isokit.functions import imported
from isokit.loaders.images import MAX_SIDE
from isokit.loaders.tables import is_file_name
from isokit.methods import Method
from isokit.models import catalog, check_url
from isokit.scorers.conventions import Convention
from isokit.setting_types import (
    Amount,
    Colour,
    Count,
    Data,
    Encoding,
    Level,
    Listed,
    Lower,
    Names,
    OneOrMore,
    Parsed,
    Place,
    Price,
    Several,
    Spec,
    StopAt,
    Style,
    Variants,
    Words,
    as_list,
    parsed,
    several,
)
from isokit.tolerance import Tolerance
from isokit.typed_yaml import parse_yaml

# What a report has until these are set. They then stay with its folder until they are set anew.
REPORT_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(["image_view", "baseline", "audit", "paper"]),
    **dict.fromkeys(["group_by", "contrasts", "model_order"], ()),
    **{name: {} for name in ("labels", "colours", "prices")},
    "figure_style": "report",
    "figure_width": 3.25,
}
_FILTERS = ("model", "benchmark", "task", "method", "folder")
_RENAMED = {"sample": "max_samples", "limit": "max_samples", "parser_model": "judge_model"}
_RENAMED["renderings"] = "variants"
_CLUSTER = r"local(:[1-9]\d*)?|(?!local:|https?:)(\S+:\d+|\w+://\S+)"
_SECRET = re.compile(
    r"(?i)(.*[_-])?(api[_-]?key|authorization|password|secret)|key|((api|auth|access|hf|x)[_-]?)*token"
)


class Contrast(BaseModel, extra="forbid", frozen=True):
    """The arguments of `isokit.contrast`, and a name for the report."""

    a: dict[str, Any]
    b: dict[str, Any]
    by: str = "all"
    measure: Literal["score", "gap"] = "score"
    name: str = ""


class Settings(BaseModel, frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True):
    """The defaults ask a tiny local model a few generated problems of each IsoBench task."""

    # What is asked

    output_dir: Place = "results/quickstart"
    """Where replies are stored and reports are written."""
    models: Annotated[list[Spec], Listed] = [catalog.QUICKSTART_MODEL]
    """Names, functions, or mappings with `model` and more."""
    benchmark: Annotated[Any, Lower] = "isobench"
    """A built-in benchmark's name, a `Benchmark`, or `module:attribute`."""
    data: Data = "generated"
    """`generated`, `hub`, `hub@REVISION`, a folder, a table's file, `hf://datasets/OWNER/NAME`, a
    DataFrame or a `Dataset`."""
    config: str | None = None
    """The configuration of a data set on the hub."""
    split: str | None = None
    """The split of a data set on the hub. None means its only one."""
    columns: Names = {}
    """Maps our column names to a table's, as in `{choices: options, id: pid}`."""
    skip_bad_rows: bool = False
    """Go on without a table's bad rows, and say so."""
    encoding: Encoding | None = None
    """The encoding of the data's text files, such as `cp1253`. None means UTF-8, UTF-16, UTF-32 or
    Windows-1252."""
    tasks: Annotated[list, BeforeValidator(lambda value: as_list(value, "tasks"))] = []
    """Names of tasks, tables' files or `Task` values. An empty list means all that the data has."""
    max_samples: Count | None = None
    """So many problems of each task, drawn at random. A larger number adds to a smaller one. None
    means all, or about 20 generated ones."""
    first_rows: bool = False
    """Take the first `max_samples` rows, as IsoBench-Eval does, in place of a random draw."""
    stop_at: StopAt | None = None
    """`sign`, or a half-width such as `0.05`: stop a model when its gap is known that well."""
    seed: int = 0
    """The seed of generated problems, and of every random draw."""
    level: Annotated[Level | Annotated[list[Level], Field(min_length=1)], OneOrMore] = 1
    """The size of generated problems, from 1 to 5, or a list of sizes."""
    views: Words = []
    """Names of views, or `all`. An empty list means the image and the default text view. `page`
    is the whole question, typeset, and is asked only when it is named."""
    modalities: Annotated[list[Annotated[Literal["text", "image"], Lower]], Listed] = [
        "text",
        "image",
    ]
    """Ask the `text` side, the `image` side or both."""
    methods: Annotated[list[Annotated[Any, Lower]], Listed] = []
    """Names such as `scratchpad` or `vote_5`, functions, or `module:attribute`. An empty list means
    `direct`, or the benchmark's own default."""
    second_model: Spec = None
    """The model that gets those requests of a method that have `role="second"`."""
    system: str | None = None
    """A system prompt, ahead of any that the benchmark has."""
    variants: Variants = []
    """Ask problems again with one thing changed: `font`, `page`, `damage`, `rendering`, `prompt`,
    one member such as `font:mono`, or `prompt:` and a wording of your own."""
    variants_each: Annotated[Count | Literal["all"], Lower] = 2
    """How many of the variants each problem gets, at random, or `all`."""
    repeats: Annotated[Count, Field(le=10_000)] = 1
    """How often each problem is asked."""
    prompt_style: Style = "auto"
    """`short`, `long`, `bare`, or `auto`, which is bare for a tiny model and else short."""
    prompt_dir: Place | None = None
    """A folder of templates that replace ours."""
    temperature: Annotated[float, Field(ge=0, le=10)] | None = None
    """The sampling temperature. With None it is not sent."""
    max_tokens: Count | None = None
    """The most tokens of a reply, reasoning included."""
    reasoning_effort: str | None = None
    """Such as `low` or `high`. It is put into each provider's form."""
    options: Annotated[dict[str, Any], Parsed] = {}
    """Further request fields, which are sent as they are."""
    base_url: Annotated[str | list[str] | None, OneOrMore] = None
    """An OpenAI-compatible server, or a list of its replicas."""
    deployment: str | None = None
    """A name for the weights behind a server or a function, under which its replies are reused."""
    max_image_side: Annotated[int, Field(ge=28, le=MAX_SIDE)] = MAX_SIDE
    """Images with a longer side, in pixels, are scaled down."""

    # How calls are made

    concurrency: Count = 8
    """The most requests in flight, for each model."""
    requests_per_minute: Amount | None = None
    """A cap for each model."""
    tokens_per_minute: Amount | None = None
    """A cap for each model, on input and output together."""
    max_cost: Amount | None = None
    """Stop before spending more US dollars than this."""
    prices: Annotated[dict[str, Price], Parsed] = {}
    """Dollars for a million tokens, as in `{my-model: {input: 1, output: 4}}`."""
    batch: bool = False
    """Use the provider's batch API, which costs half and answers within a day."""
    cluster: str | None = None
    """`local`, `local:N` or a Dask scheduler's address."""
    max_retries: Annotated[int, Field(ge=0)] = 5
    """Retries of a call that may yet succeed."""
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 600
    """Seconds to wait for one reply."""
    resume: bool = True
    """Reuse stored replies. With false, an old reply stands only until a new one arrives."""
    fresh_start: bool = False
    """Ask again, and count no earlier reply of these tasks."""
    dry_run: bool = False
    """Check the input and estimate the cost, but make no call."""
    verbose: bool = False
    """Print every retry."""

    # How replies are scored

    source: Annotated[list[Data], Several] = []
    """Results or replies from elsewhere, to import."""
    source_names: Annotated[dict[Literal["model", "task", "view"], str], Parsed] = {}
    """The `model`, `task` and `view` of a table of replies that names none."""
    rescore: bool = False
    """Score every reply anew, in place of a logged verdict or an earlier `scorer`'s."""
    judge_model: Spec = None
    """The model that reads what the rules cannot, and judges free text. With None, a model behind
    an API or a server reads its own replies, and nothing judges. With `none`, no model does."""
    protocol: Annotated[Literal["reference", "corrected"], Lower] | None = None
    """VisReason's `reference` or `corrected`. None means as judged before, and else corrected."""
    box_convention: str | None = None
    """How boxes are written. None means as declared before, and else by the model's family."""
    tolerance: str | None = None
    """How far a number may be from the label, as in `0.01` or `1%`, unless its row says."""
    scorer: Any = None
    """Your own scorer, as a function or as `module:attribute`."""
    only: Annotated[dict[str, Annotated[list[str], Several]], Parsed] = {}
    """Narrows judging and reports, as in `{model: [a, b]}`."""

    # What the report shows. Where one of these is None, it stays as it was last set for the folder.

    image_view: str | None = None
    """The image side of a gap, where a problem has several."""
    group_by: Words | None = None
    """Columns such as `meta_subject`, to add tables and figures by."""
    contrasts: Annotated[list[Contrast], Several, Parsed] | None = None
    """Comparisons to add, as in `[{a: {method: cot}, b: {method: nocot}, by: task}]`."""
    baseline: str | None = None
    """The model that the others are compared with."""
    figure_style: Annotated[Literal["report", "paper"], Lower] | None = None
    """`report` at first, or `paper`, which has `figure_width` and a file for each caption."""
    figure_width: Annotated[float, Field(ge=2.5, le=20)] | None = None
    """The width of a paper's figures in inches. At first it is 3.25."""
    labels: Names | None = None
    """What tables and figures call models, tasks, views and variants, as in `{font:mono: Mono}`.
    It replaces all earlier labels."""
    model_order: Annotated[list[str], Listed] | None = None
    """The models that come first in figures."""
    colours: Annotated[dict[str, Colour], Parsed] | None = None
    """The models' colours, as in `{ours: '#D55E00'}`."""
    paper: bool | None = None
    """Add the tables of the benchmark's paper, from its cited numbers."""
    audit: Place | None = None
    """An `audit.csv`, to add tables without its rows. At first it is any in `output_dir`."""
    figures: bool = True
    """With false, nothing is drawn."""
    radar_plots: bool = True
    """Draw IsoBench-Eval's radar plots."""
    task_breakdown: bool = True
    """Write IsoBench-Eval's `task_breakdown_report.csv`."""
    save_detailed_results: bool = False
    """Write IsoBench-Eval's `detailed_results.json`."""

    def __init__(self, **values: Any) -> None:
        for name in values.keys() - Settings.model_fields.keys():
            near = difflib.get_close_matches(name, [*Settings.model_fields, *_RENAMED], 1)
            hint = (
                f'Did you mean "{_RENAMED.get(near[0], near[0])}"?'
                if near
                else "docs/reference/parameters.md has all."
            )
            raise InputError(f'no parameter "{name}". {hint}')
        super().__init__(**values)

    @classmethod
    def check(cls, values: Mapping[str, Any], where: str = "parameters") -> Self:
        """Settings from values, or an InputError that names the first fault and its fix."""
        blank = [
            name
            for name, v in values.items()
            if v is None or (isinstance(v, str) and not v.strip())
        ]
        given = {name: value for name, value in values.items() if name not in blank}
        if several(given.get("source")):  # an import is not a request for the quickstart's model
            given.setdefault("models", [])
        try:
            _refuse_secrets(given)
            return cls(**given)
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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        methods.resolve(self.methods, self.chosen_benchmark)
        if self.chosen_variants and self.stop_at:
            raise ValueError("variants need a fixed number of problems. Leave stop_at out.")
        Tolerance.parse(self.tolerance)
        Convention.of("", self.box_convention)
        for url in several(self.base_url):
            check_url(url, "base_url")
        for name in self.only.keys() - _FILTERS:
            raise ValueError(f'only: cannot narrow by "{name}". {suggest(name, _FILTERS)}')
        if self.stop_at and self.batch:
            raise ValueError("stop_at needs each reply before it asks on. Turn batch off.")
        if self.scorer is not None and not callable(self.own_scorer):
            raise ValueError(f"scorer: {self.scorer!r} is not a function. Write module:attribute.")
        if self.cluster and not re.fullmatch(_CLUSTER, self.cluster):
            raise ValueError(
                "cluster: write local, local:2, or an address such as tcp://HOST:8786."
            )
        if Path(self.output_dir).is_file():
            raise ValueError(f"output_dir: {self.output_dir} is a file. Name a folder.")
        return self

    @property
    def generates(self) -> bool:
        return isinstance(self.data, str) and self.data == "generated"

    @property
    def chosen_benchmark(self) -> Benchmark:
        return registry.resolve(self.benchmark)

    @property
    def chosen_methods(self) -> list[Method]:
        """Empty if each task is to be asked by its benchmark's default."""
        return methods.resolve(self.methods, self.chosen_benchmark)

    @property
    def chosen_variants(self) -> list[str]:
        return variants.resolve(self.variants, self.chosen_benchmark)

    @property
    def own_scorer(self) -> Any:
        return imported(self.scorer)

    @property
    def judge(self) -> Any:
        """The judge that is named, if any."""
        return None if str(self.judge_model).lower() in ("none", "false") else self.judge_model

    @property
    def for_reports(self) -> dict[str, Any]:
        """The settings of a report that are set."""
        return self.model_dump(include={*REPORT_SETTINGS}, exclude_defaults=True)

    def with_kept(self, kept: Mapping[str, Any]) -> Self:
        """With the settings of a report as its folder keeps them."""
        report = Settings.check(REPORT_SETTINGS | dict(kept))
        return self.model_copy(update={name: getattr(report, name) for name in REPORT_SETTINGS})

    def check_names(self, plans: Sequence[Any]) -> None:
        """Raises if a parameter names a model, a task or the like that none of these plans has."""
        known = {
            name: {getattr(plan, name) for plan in plans} for name in (*_FILTERS, "view", "domain")
        }
        for plan in plans:
            for tag, value in plan.tags.items():
                known.setdefault(f"tag_{tag}", set()).add(value)
        groups = {*known["model"], *known["folder"]}
        named = [
            *(("only", name, values) for name, values in self.only.items()),
            *(
                ("contrasts", *item)
                for c in self.contrasts or ()
                for item in [*c.a.items(), *c.b.items()]
            ),
            ("baseline", "model", self.baseline),
            ("image_view", "view", self.image_view),
            ("model_order", "model", self.model_order),
            ("colours", "model", [*(self.colours or ())]),
            # A label may be for any value of a column that the results are grouped by.
            ("labels", "name", None if self.group_by else [*(self.labels or ())]),
        ]
        known["name"] = set().union(*known.values(), self.modalities, (p.variant for p in plans))
        for parameter, column, values in named if plans else ():
            found = groups if (parameter, column) == ("only", "model") else known.get(column, set())
            for value in several(values):
                if value not in found and (found or column.startswith("tag_")):
                    hint = suggest(value, sorted(map(str, found)))
                    raise InputError(f'{parameter}: no run here has the {column} "{value}". {hint}')

    def narrowed(self, plans: Sequence[Any]) -> Self:
        """These settings for one run's own plans, which leaves others in its folder as they are."""
        only = {name: sorted({getattr(plan, name) for plan in plans}) for name in _FILTERS}
        return self.model_copy(update={"only": only}) if plans else self

    def selects(self, plan: Any) -> bool:
        """Whether `only` lets a plan through. A model may be named by its folder."""
        return all(
            getattr(plan, name) in wanted or (name == "model" and plan.folder in wanted)
            for name, wanted in self.only.items()
        )


def _refuse_secrets(value: Any) -> None:
    for name, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        if _SECRET.fullmatch(str(name)) and "${" not in str(item):
            raise InputError(
                f'"{name}" looks like a key, and parameters are saved with the results. '
                "Put it in the environment or in .env."
            )
        with contextlib.suppress(InputError):  # a text may only look like YAML
            item = parsed(item)
        if isinstance(item, Mapping | list):
            _refuse_secrets(item)


def read_params(path: Path) -> dict[str, Any]:
    """A params file's values. An input that is not in the working folder may be beside the file."""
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
    """The names that are parameters. What an import left under the name `figures` is none."""
    names = [name for name in Settings.model_fields if name in variables]
    return [name for name in names if name != "figures" or isinstance(variables[name], str | int)]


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
            names += re.findall(r"(?m)^(?!PAPERMILL_)(\w+) = ", cell)
    return Settings.check({name: variables[name] for name in names})
