"""Data sets on the Hugging Face hub."""

from pathlib import Path
from typing import Any

from isokit.core import InputError
from isokit.files import as_input_error

PREFIX = "hf://datasets/"


def is_hub(data: object) -> bool:
    return isinstance(data, str) and data.partition("@")[0] == "hub"


def cache() -> Path:
    """The folder under which a downloaded data set's own files lie."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def snapshot(data: str, repository: str, only: str | None = None) -> tuple[Path, dict[str, str]]:
    """Download `hub` or `hub@REVISION`, or find it in the cache. Returns it and its version."""
    from huggingface_hub import snapshot_download

    if Path(repository).is_dir():  # a clone in the working folder wins, as it does in `datasets`
        return Path(repository).resolve(), {"hub": repository, "revision": "local clone"}
    revision = data.partition("@")[2] or None
    with as_input_error(
        f"Cannot get {repository} from the Hugging Face hub. Check the network, or point --data "
        '(the parameter data) at a local folder, or use "generated".'
    ):
        folder = Path(
            snapshot_download(
                repository, repo_type="dataset", revision=revision, allow_patterns=only
            )
        )
    return folder, {"hub": repository, "revision": folder.name}


def dataset(address: str, config: str | None, split: str | None) -> tuple[Any, str, dict[str, Any]]:
    """The Dataset at `hf://datasets/OWNER/NAME[@REVISION]`, a name for it, and its version."""
    import datasets

    repository, _, revision = address.removeprefix(PREFIX).strip("/").partition("@")
    with as_input_error(
        f"{address} cannot be loaded. Check its name, config and split, and the network. A gated "
        "data set needs HF_TOKEN."
    ):
        found = datasets.load_dataset(repository, config, split=split, revision=revision or None)
    if isinstance(found, dict):
        if len(found) > 1:
            raise InputError(f"{address} has the splits {', '.join(found)}. Name one as split.")
        (found,) = found.values()
    # `datasets` keeps each commit in a folder of that name. Offline it takes the newest of them,
    # whichever was asked for.
    commit = Path(found.cache_files[0]["filename"]).parent.name
    if revision and commit != snapshot(address, repository, "README.md")[0].name:
        raise InputError(f"{address}: the cache gives commit {commit}. Go online to get this one.")
    name = "_".join(filter(None, [repository.rpartition("/")[2], config, split]))
    return found, name, {"hub": repository, "revision": commit, "config": config, "split": split}
