"""Replies that were made elsewhere, as one flat table, whichever harness wrote them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from isokit.benchmark import Import, ImportedTrial, Selection
from isokit.core import InputError, Problem, Reply, Verdict, digest
from isokit.loaders import inspect_logs
from isokit.loaders.cells import labelled_options, options_in, options_of, question_of
from isokit.loaders.columns import IMAGE, OF_REPLIES, metadata_reader
from isokit.loaders.embedded import picture_items
from isokit.loaders.labels import Labels
from isokit.loaders.questions import tolerance_of
from isokit.loaders.rows import Row, Table, convert_rows, text_of
from isokit.loaders.tables import is_in_memory, read_table
from isokit.markers import MARKER
from isokit.models.endings import ending, is_aborted

# What MMMU-Pro's files, VLMEvalKit and lmms-eval call our columns.
ALIASES = dict.fromkeys(("response", "prediction", "resps", "filtered_resps"), "reply") | {
    "target": "answer",
    "input": "question",
    "doc_id": "id",
    "index": "id",
}
_EXCEL_CELL = 32_767
_SAYS_TEXT = re.compile(r"(?i)text([ _-]only)?|text_\w+|.*(?<![a-z])(no|without|w/o)[ _-]?im\w+")
_SAYS_IMAGE = re.compile(r"(?i)image|img|vision|visual|picture|photo|screenshot|figure|diagram")
# Both halves of VLMEvalKit's MODEL_DATASET may have underscores. A data set begins with a word
# that sounds like a benchmark, or else with the last word that is no split or edition.
_MODEL_AND_DATA_SET = (
    r"(.+?)_((?:MM|Math|[^_]*(?:Bench|QA))[^_]*_.+"
    r"|[^_]+(?:_(?i:dev|val|test|mini|testmini|all|en|cn|zh|img|2d|3d)(?:_.+)?)?)"
)


def _names_in(path: Path, columns: list[str]) -> dict[str, str]:
    """What a harness's file name tells. Its files leave the pictures out."""
    folder = path.resolve().parent.name
    if found := re.fullmatch(r".*_samples_(.+)", path.stem):
        return {"model": folder.replace("__", "/"), "task": found[1], "view": "image"}
    found = re.fullmatch(r"(.+)_(standard|vision)(?: \(10 options\))?_(cot|direct)", path.stem)
    if found and {"response", "subject"} <= {*columns}:
        return {"model": f"{found[1]}_{found[3]}", "task": "mmmu_pro", "view": found[2]}
    stem = re.sub(r"(?<=.)_(exact_matching|openai|gpt[^_]*)_result$", "", path.stem)
    found = re.fullmatch(f"({re.escape(folder)})_(.+)", stem) or re.fullmatch(
        _MODEL_AND_DATA_SET, stem
    )
    if found and "prediction" in columns:
        return {"model": found[1], "task": found[2], "view": "image"}
    return {}


def _table(selection: Selection) -> tuple[Table, Mapping[str, str]]:
    """The rows, and the model, task and view that their source names."""
    data, columns = selection.data, dict(selection.columns)
    wanted = columns.pop("filter", None)
    path = Path("" if is_in_memory(data) else data)
    if inspect_logs.is_log(path):
        table = inspect_logs.read(path, columns.get("verdict"))
        return table, table.source
    table = read_table(replace(selection, columns=columns), ("answer", "reply"), ALIASES)
    # lm-evaluation-harness logs each reply once for every way of reading it.
    filters = sorted({row.text("filter") for row in table.rows if "filtered_resps" in row.cells})
    if wanted in filters:
        table.rows = [row for row in table.rows if row.fault or row.text("filter") == wanted]
    elif wanted or len(filters) > 1:
        raise InputError(
            f"{path}: its replies are logged under the filters {filters}. Say which filter "
            "counts, as in columns: {filter: NAME}"
        )
    return table, _names_in(path, table.columns)


def _add_missing_options(rows: list[Row]) -> None:
    """A harness may log only the prompt and the key's letter."""
    answers, letters = {row.text("answer") for row in rows if not row.fault}, {*ascii_uppercase}
    unlisted = [x for x in ascii_uppercase if x <= max({*answers, "B"}) and answers <= letters]
    for row in rows:
        if row.text("answer") in letters and not labelled_options(row):
            row.cells["choices"] = options_in(row.text("question")) or unlisted


def _reply(row: Row) -> Reply:
    text = row.get("reply")
    while isinstance(text, list) and len(text) == 1:
        (text,) = text
    if text and isinstance(text, list | dict):
        raise InputError('"reply" holds several values. Give one text in each row.')
    if not re.fullmatch(r"(?i)|0|false|no|none|null|\{\}|\[\]", row.text("error")):
        return Reply(error=row.text("error")[:1000], cause="imported")
    # The last of these is how VLMEvalKit logs a failure.
    if re.match(r"(?s)$|\[\]$|.{0,77}Failed to obtain answer", text_of(text)):
        return Reply(error="the call failed in the imported run", cause="imported")
    reason = "length" if len(str(text)) == _EXCEL_CELL else row.text("finish_reason")
    if is_aborted(reason):
        return Reply(error="the server broke the reply off", cause="aborted")
    return Reply(str(text), **ending(reason or None))


def _verdict(text: str) -> float | None:
    """C, P, I and N are Inspect's: correct, partly so, incorrect, and no answer."""
    if re.fullmatch(r"true|yes|correct|right|c", text):
        return 1.0
    if re.fullmatch(r"false|no|incorrect|wrong|i|n", text):
        return 0.0
    if re.fullmatch(r"0([.,]\d+)?|1([.,]0+)?", text):
        return float(text.replace(",", "."))
    if text not in ("", "p"):
        raise InputError(f'"verdict" is {text:.40}. Write true, false, or a score from 0 to 1.')
    return 0.5 if text else None


def _modality(row: Row, view: str, asked: str) -> str:
    """By the row's own pictures. A table of replies often has none, and then by the view's name."""
    if view.lower() == "both":
        return "both"
    pictured = (picture_items(row.get(name)) for name in filter(IMAGE.fullmatch, row.cells))
    has_image = _SAYS_IMAGE.search(view) or MARKER.search(asked) or any(pictured)
    return "image" if has_image and not _SAYS_TEXT.fullmatch(view) else "text"


def _told_apart(
    items: Iterable[ImportedTrial], has_ids: bool, file: str
) -> Iterator[ImportedTrial]:
    """An id that comes again is a repeat. Without ids, a question that does is another problem."""
    posed: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for item in items:
        problem = item.problem
        own = posed[item.model, item.task, item.view, problem.id]
        own.append(repr((problem.question, problem.truth)))
        if len(own) > 1 and not has_ids:
            problem = replace(problem, id=f"{problem.id}#{len(own)}")
        yield replace(item, problem=problem)
    fewest = min(map(len, posed.values()))
    for key, own in posed.items():
        if has_ids and (len(own) > fewest or len(set(own)) > 1):
            raise InputError(
                f'{file}: the id "{key[3]}" has {len(own)} replies, but others have fewer, or it '
                "has two questions or answers. Give each its own id, or name the column that tells "
                'them apart as "view", "model" or "task".'
            )


def read(selection: Selection, names: Mapping[str, str]) -> Import:
    """`names` are the `model`, `task` and `view` of the rows that name none."""
    table, found = _table(selection)
    names = {"model": table.name, "task": table.name, "view": "", **found, **names}
    meta_of = metadata_reader(table, (*OF_REPLIES, *ALIASES, "task", "view", "doc_hash"))
    _add_missing_options(table.rows)
    labels, has_ids = Labels(table.rows), any(row.text("id") for row in table.rows)

    def imported(_: int, row: Row) -> ImportedTrial:
        question, options, facts = question_of(row), options_of(row), tolerance_of(row)
        kind, truth = labels.of(row, options)
        if options and labels.are_letters:
            facts["by_position"] = True
        reply = _reply(row)
        score = None if reply.error else _verdict(row.text("verdict").lower())
        verdict = None if score is None else Verdict(score)
        model, task, view = (row.text(name) or names[name] for name in ("model", "task", "view"))
        modality = _modality(row, view, " ".join([question, *options]))
        name = row.text("id") or digest([question, truth])[:12]
        problem = Problem(name, question, truth, {}, kind, options, facts, meta_of(row))
        return ImportedTrial(model, task, view or modality, modality, problem, reply, verdict)

    made, caveats = convert_rows(table, range(len(table.rows)), imported, selection.skip_bad_rows)
    file = table.source.get("file", table.name)
    items = list(_told_apart(made.values(), has_ids, file))
    sha256 = table.source.get("sha256", "")
    notices = [*table.notices, f"Replies were imported from {file} (SHA-256 {sha256:.12})."]
    if not has_ids:
        notices.append(f'{file} has no "id", so problems are matched by question and answer.')
    for view in sorted({item.view for item in items if item.modality == "text"}):
        if not _SAYS_TEXT.fullmatch(view):
            notices.append(
                f'The view "{view}" counts as a text. If it is a picture, put "image" in its name.'
            )
    return Import(items, notices, caveats)
