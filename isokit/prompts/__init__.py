"""Prompts, as Jinja templates. A file of the same name in `prompt_dir` replaces one of these."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from isokit import registry
from isokit.core import InputError, Part, Problem, digest, suggest
from isokit.files import MAX_SETTINGS_BYTES, read_text
from isokit.markers import IMAGE_NUMBERS, SLOT, marked, with_images

GENERAL = {file.stem: file for file in Path(__file__).parent.glob("*.j2")}
# No prompt gets these facts. Two repeat a problem's row for a reference tool's files.
FACTS_WITH_THE_LABEL = ("record", "sample", "rival_truth", "tolerance")
# The facts that hold the text of a problem's page, and the wording of a variant of its prompt.
PAGE_TEXT, WORDING = "page_text", "prompt_wording"
STYLES = ("short", "long", "bare")


@jinja2.pass_context
def _lettered(values: Any, options: Sequence[str]) -> str:
    if are_own_letters(options, values):
        return ", ".join(options)
    return "\n".join(f"{a}. {text}" for a, text in zip(ascii_uppercase, options, strict=False))


def are_own_letters(options: Sequence[str], facts: Mapping[str, Any]) -> bool:
    """Whether the options are letters that stand for themselves: "A. W" gives each two meanings."""
    are_letters = all(len(option) == 1 and option.isalpha() for option in options)
    return are_letters and not facts.get("by_position")


def read_templates(folder: Path) -> dict[str, str]:
    """A benchmark's `templates`, from its .j2 files."""
    return {file.stem: file.read_text("utf-8") for file in folder.glob("*.j2")}


def _own_files(folder: str | Path | None) -> dict[str, Path]:
    if not folder:
        return {}
    files = {file.stem.lower(): file for file in Path(folder).glob("*.[jJ]2")}
    if not files:
        raise InputError(f"prompt_dir: no .j2 templates in {folder}. Check the path.")
    return files


def check_folder(folder: str | Path | None, tasks: Iterable[str]) -> None:
    """Raises if a file in `prompt_dir` would never be used. It may serve several benchmarks."""
    if not (files := _own_files(folder)):
        return
    names = [*GENERAL, *(task.lower() for task in tasks)]
    for benchmark in registry.known():
        names += [*benchmark.templates, *benchmark.tasks]
    if unknown := sorted(files.keys() - set(names)):
        hint = suggest(f"{unknown[0]}.j2", [f"{name}.j2" for name in dict.fromkeys(names)])
        raise InputError(f"{files[unknown[0]]}: no prompt has this name. {hint}")


class Prompts:
    """The templates of one run: the user's `folder`, a benchmark's `templates`, the general ones.

    Data reaches them as values, and is never itself a template. With `y_first`, the templates
    ask for boxes in that order.
    """

    def __init__(
        self,
        style: str = "short",
        folder: str | Path | None = None,
        templates: Mapping[str, str] | None = None,
        y_first: bool = False,
    ) -> None:
        self.y_first = y_first
        self.style, self._own, self._templates = style, _own_files(folder), templates or {}
        self.used: dict[str, str] = {}
        self.environment = SandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.environment.filters["lettered"] = _lettered

    def _source(self, file: str) -> str | None:
        name = file.removesuffix(".j2")
        if name in self._own:
            self.used[file] = read_text(self._own[name], MAX_SETTINGS_BYTES)
        elif name in self._templates:
            self.used[file] = self._templates[name]
        elif name in GENERAL:
            self.used[file] = GENERAL[name].read_text("utf-8")
        if self.y_first and file in self.used:
            self.used[file] = self.used[file].replace("[x1, y1, x2, y2]", "[y1, x1, y2, x2]")
        return self.used.get(file)

    def _place(self, name: str) -> str:
        return str(self._own.get(name, f"The template {name}.j2"))

    def of_task(self, task: str) -> str:
        """The name of the template that asks a task's problems."""
        for name in (task.lower(), task):
            if name not in GENERAL and (name in self._own or name in self._templates):
                return name
        return "question"

    @property
    def version(self) -> str:
        """A digest of the templates rendered so far. Adding the view `page` does not change it."""
        of_pages = ("page.j2", "page_transcribe.j2")
        return digest({name: text for name, text in self.used.items() if name not in of_pages})[:12]

    def text(self, name: str, **values: Any) -> str:
        try:
            template = self.environment.get_template(f"{name}.j2")
            return template.render({"style": self.style} | values).strip()
        except jinja2.TemplateSyntaxError as error:
            place = self._place((error.name or name).removesuffix(".j2"))
            raise InputError(f"{place}, line {error.lineno}: {error.message}") from None
        except (jinja2.TemplateError, TypeError, RecursionError) as error:
            own = [str(file) for stem, file in self._own.items() if f"{stem}.j2" in self.used]
            where = ", ".join(own) or self._place(name)
            raise InputError(f"{where}: {error}. docs/extending.md lists the variables.") from None

    def parts(
        self, name: str, problem: Problem, views: Mapping[str, Sequence[Part]], **values: Any
    ) -> list[Part]:
        """The prompt for `views` of a problem. The template never sees the truth."""
        shown = {
            view: "\n".join(part if isinstance(part, str) else SLOT for part in parts)
            for view, parts in views.items()
            if parts
        }
        facts = {k: v for k, v in problem.facts.items() if k not in FACTS_WITH_THE_LABEL}
        asked = {"question": problem.question, "options": problem.options, "kind": problem.kind}
        if numbers := problem.facts.get(IMAGE_NUMBERS, ()):
            asked["question"] = marked(problem.question)
            asked["options"] = [marked(option) for option in problem.options]
        wording = facts.get(WORDING, self.style)
        asked["style"] = wording if wording in (*STYLES, self.style) else "reworded"
        asked["usual_style"] = self.style
        text = self.text(name, **{**facts, **asked, "views": shown, **values})
        images = [part for parts in views.values() for part in parts if not isinstance(part, str)]
        if text.count(SLOT) != len(images) or any(v.strip() not in text for v in shown.values()):
            raise InputError(
                f"{self._place(name)} or the style that it extends leaves out the problem's view. "
                'Show it once, with {% include "views.j2" %}.'
            )
        return with_images(text, images, numbers)
