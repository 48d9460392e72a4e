"""Data sets on the Hugging Face hub."""

from __future__ import annotations

from pathlib import Path

from isokit.core import InputError


def snapshot(data: str, repository: str) -> tuple[Path, dict[str, str]]:
    """Download `hub` or `hub@REVISION`, or find it in the cache. Returns it and its version."""
    from huggingface_hub import snapshot_download

    if Path(repository).is_dir():  # a clone in the working folder wins, as it does in `datasets`
        return Path(repository), {"hub": repository, "revision": "local clone"}
    try:
        revision = data.partition("@")[2] or None
        folder = Path(snapshot_download(repository, repo_type="dataset", revision=revision))
    except Exception as error:
        raise InputError(
            f"Cannot get {repository} from the Hugging Face hub ({type(error).__name__}). "
            "Check the network, or point --data (the parameter data) at a local folder, "
            'or use "generated".'
        ) from None
    return folder, {"hub": repository, "revision": folder.name}


def is_hub(data: str) -> bool:
    return data.partition("@")[0] == "hub"
