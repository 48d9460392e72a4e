"""From finding a gap to closing it: a model's own right text replies, as lessons for the image."""

from pathlib import Path

from isokit.core import InputError, counted, listed
from isokit.reports.gaps import gap_trials
from isokit.reports.pairing import check_has
from isokit.reports.results import Results, open_folder
from isokit.runs.journal import Record


def _messages(asked: Record, reply: str) -> list[Record]:
    turns = {"system": [asked["system"]] if asked.get("system") else []}
    turns |= {"user": asked["parts"], "assistant": [reply]}

    def block(part: object) -> Record:
        return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}

    return [{"role": role, "content": [*map(block, own)]} for role, own in turns.items() if own]


def export_training(output_dir: str | Path, path: str | Path, model: str | None = None) -> int:
    """Write each problem that a model solved as text and failed as an image, and count them.

    An example is the image's prompt with the model's own right reply to the text, in the columns
    `messages` and `images` that TRL's `SFTTrainer` takes. `datasets.load_from_disk` opens `path`.
    Those problems then have `trained_on` in the results. Imports hold no images, and are left out.
    """
    import datasets

    if (path := Path(path).expanduser()).is_file() or any(path.glob("*")):
        raise InputError(f"export_training: {path} is there already. Name a new folder.")
    stored = Results(*open_folder(output_dir))
    trials = gap_trials(stored.frame).query("not imported and score >= 0")
    check_has(trials.model, model, "model")
    if not model and trials.model.nunique() > 1:
        raise InputError(f"export_training: name the model, one of {listed(trials.model)}.")
    trials = trials[trials.model == model] if model else trials
    problem = ["benchmark", "task", "problem"]
    solved = trials.query("modality == 'text' and score == 1").drop_duplicates(problem)
    images = trials.query("modality == 'image'")
    failed = images[images.groupby([*problem, "view"]).score.transform("max") == 0]
    pairs = failed.drop_duplicates([*problem, "view"]).merge(solved, on=problem)
    if pairs.empty:
        print("No problem was solved as text and failed as an image, so nothing was written.")
        return 0
    store, calls = stored.store, stored.store.calls(pairs.reply_id_x)
    asked = [calls[reply_id] for reply_id in pairs.reply_id_x]
    columns = {
        "messages": [*map(_messages, asked, pairs.reply_y)],
        "images": [[str(store.image_path(i["file"])) for i in call["images"]] for call in asked],
    }
    examples = datasets.Dataset.from_dict(columns)
    examples.cast_column("images", datasets.List(datasets.Image())).save_to_disk(str(path))
    with store:
        problems = pairs[problem].to_numpy().tolist()
        store.journal.append("exports", {"model": pairs.model_x[0], "problems": problems})
    print(f"Wrote {counted(len(pairs), 'example')} to {path}.")
    return len(pairs)
