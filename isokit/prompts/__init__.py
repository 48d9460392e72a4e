"""Prompts, as Jinja templates. A file of the same name in `prompt_dir` replaces one of these."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from isokit.core import InputError, Part, Problem, digest, suggest
from isokit.files import MAX_SETTINGS_BYTES, read_text

BUILT_IN = Path(__file__).parent
# Marks where an image goes. It is random, so that no text from a data set can hold it.
_SLOT = f"\0{uuid.uuid4().hex}\0"


def _lettered(options: Sequence[str]) -> str:
    if all(len(option) == 1 and option.isalpha() for option in options):
        return ", ".join(options)  # "A. W" would make every letter mean two things
    return "\n".join(f"{a}. {text}" for a, text in zip(ascii_uppercase, options, strict=False))


class Prompts:
    """The templates of one run. Data reaches them as values, and is never itself a template."""

    def __init__(self, style: str = "short", folder: str | Path | None = None) -> None:
        self.style = style
        self.files = {file.name: file for file in BUILT_IN.glob("*.j2")}
        if folder:
            own = {file.name.lower(): file for file in Path(folder).glob("*.[jJ]2")}
            if not own:
                raise InputError(f"prompt_dir: no .j2 templates in {folder}. Check the path.")
            for name in own.keys() - self.files.keys():
                raise InputError(
                    f"{own[name]}: no prompt has this name. {suggest(name, self.files)}"
                )
            self.files |= own
        self.used: dict[str, str] = {}
        self.environment = SandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.environment.filters["lettered"] = _lettered

    def _source(self, name: str) -> str | None:
        if name in self.files:
            self.used[name] = read_text(self.files[name], MAX_SETTINGS_BYTES)
        return self.used.get(name)

    @property
    def version(self) -> str:
        """A digest of the templates rendered so far."""
        return digest(self.used)[:12]

    def text(self, name: str, **values: Any) -> str:
        try:
            template = self.environment.get_template(f"{name}.j2")
            return template.render(style=self.style, **values).strip()
        except jinja2.TemplateSyntaxError as error:
            file = self.files[error.name or f"{name}.j2"]
            raise InputError(f"{file}, line {error.lineno}: {error.message}") from None
        except (jinja2.TemplateError, TypeError, RecursionError) as error:
            own = [str(f) for n, f in self.files.items() if n in self.used and f.parent != BUILT_IN]
            raise InputError(
                f"{', '.join(own) or name}: {error}. docs/prompts.md lists the variables."
            ) from None

    def parts(
        self, name: str, problem: Problem, views: dict[str, Sequence[Part]], **values: Any
    ) -> list[Part]:
        """The prompt for `views` of a problem. The template never sees the truth."""
        shown = {
            view: "\n".join(part if isinstance(part, str) else _SLOT for part in parts)
            for view, parts in views.items()
            if parts
        }
        facts = {k: v for k, v in problem.facts.items() if k not in ("record", "sample")}
        asked = {"question": problem.question, "options": problem.options, "kind": problem.kind}
        text = self.text(name, **{**facts, **asked, "views": shown, **values})
        images = [part for parts in views.values() for part in parts if not isinstance(part, str)]
        if text.count(_SLOT) != len(images) or any(v.strip() not in text for v in shown.values()):
            raise InputError(
                f"{self.files[name + '.j2']} or the style that it extends leaves out the problem's "
                'view. Show it once, with {% include "views.j2" %}.'
            )
        parts: list[Part] = []
        for piece, image in zip(text.split(_SLOT), [*images, None], strict=True):
            parts += [part for part in (piece.strip(), image) if part]
        return parts
