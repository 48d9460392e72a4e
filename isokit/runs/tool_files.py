"""A reference tool's files in an output folder. None that is a user's own is ever lost."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from isokit.core import digest
from isokit.files import json_text, write_atomic
from isokit.runs.journal import signature
from isokit.runs.store import Store


class ToolFiles:
    """The store has the digest of each such file that isokit wrote or imported."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._records = {(r["path"], r["sha256"]): r for r in store.journal.read("files")}
        self._untouched = {record.get("signature") for record in self._records.values()}

    def _key(self, path: Path, content: bytes) -> tuple[str, str]:
        return Path(os.path.relpath(path, self.store.output_dir)).as_posix(), digest(content)

    def is_known(self, path: Path) -> bool:
        """Whether isokit wrote this file or has imported it, apart from an editor's white space."""
        if (
            signature(path) in self._untouched
            or self._key(path, path.read_bytes()) in self._records
        ):
            return True
        with suppress(ValueError, RecursionError):
            return (
                self._key(path, json_text(json.loads(path.read_bytes())).encode()) in self._records
            )
        return False

    def remember(self, path: Path, content: bytes, **more: Any) -> None:
        name, sha256 = key = self._key(path, content)
        self._records[key] = {"path": name, "sha256": sha256, **more}
        self.store.journal.append("files", self._records[key])

    def keep_original(self, path: Path) -> str:
        """Copy into the store a file that isokit did not write. Returns its digest."""
        sha256 = digest(content := path.read_bytes())
        folder = self.store.root / "originals" / sha256[:16] / path.resolve().parent.name
        self.store.keep(folder / path.name, content)
        return sha256

    def write(self, path: Path, content: str | bytes | None) -> None:
        """Write a file, or with None remove it. The store keeps one from elsewhere."""
        if path.exists() and not self.is_known(path):
            self.keep_original(path)
        content = content.encode() if isinstance(content, str) else content
        if content is None:
            path.unlink(missing_ok=True)
        elif self._records.get(self._key(path, content), {}).get("signature") != signature(path):
            self.remember(path, content)  # first, or another run would import it as a user's own
            self.remember(write_atomic(path, content), content, signature=signature(path))

    def write_all(self, source: Any, make: Callable[[], Mapping[Path, str | bytes | None]]) -> None:
        """Write the files that `make` gives, unless those of the same `source` are untouched."""
        top, name = self.store.output_dir, digest(source).encode()
        written = self._records.get(self._key(top, name), {}).get("signatures")
        if not written or any(signature(top / file) != own for file, own in written.items()):
            for path, content in (files := make()).items():
                self.write(path, content)
            signatures = {os.path.relpath(path, top): signature(path) for path in files}
            self.remember(top, name, signatures=signatures)
