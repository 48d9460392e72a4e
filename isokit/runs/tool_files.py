"""A reference tool's files in an output folder. None that is a user's own is ever lost."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from isokit.core import digest
from isokit.files import json_text, write_atomic
from isokit.runs.journal import signature
from isokit.runs.store import Store


class ToolFiles:
    """The store has the digest of each such file that isokit wrote or imported."""

    def __init__(self, store: Store) -> None:
        self.store, records = store, store.journal.read("files")
        self._digests = {(record["path"], record["sha256"]) for record in records}
        self._latest = {record["path"]: record for record in records}

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.store.output_dir)).as_posix()

    def _is_untouched(self, path: Path) -> bool:
        return self._latest.get(self._name(path), {}).get("signature") == signature(path)

    def is_known(self, path: Path) -> bool:
        """Whether isokit wrote this file or has imported it, apart from an editor's white space."""
        if (
            self._is_untouched(path)
            or (self._name(path), digest(path.read_bytes())) in self._digests
        ):
            return True
        try:
            tidied = json_text(json.loads(path.read_bytes())).encode()
        except (ValueError, RecursionError):
            return False
        return (self._name(path), digest(tidied)) in self._digests

    def remember(self, path: Path, content: bytes, **more: Any) -> None:
        record = {"path": self._name(path), "sha256": digest(content), **more}
        self.store.journal.append("files", record)
        self._digests.add((record["path"], record["sha256"]))
        self._latest[record["path"]] = record

    def keep_original(self, path: Path) -> str:
        """Copy into the store a file that isokit did not write. Returns its digest."""
        sha256 = digest(content := path.read_bytes())
        copy = self.store.root / "originals" / sha256[:16] / path.resolve().parent.name / path.name
        if not copy.exists():
            self.store.keep(copy, content)
        return sha256

    def write(self, path: Path, content: str | bytes | None) -> None:
        """Write a file, or with None remove it. One from elsewhere is copied into the store first."""
        if path.exists() and not self.is_known(path):
            self.keep_original(path)
        content = content.encode() if isinstance(content, str) else content
        if content is None:
            path.unlink(missing_ok=True)
        elif not (
            self._is_untouched(path) and self._latest[self._name(path)]["sha256"] == digest(content)
        ):
            self.remember(path, content)  # first, or another run would import it as a user's own
            write_atomic(path, content)
            self.remember(path, content, signature=signature(path))

    def write_all(self, source: Any, make: Callable[[], Mapping[Path, str | bytes | None]]) -> None:
        """Write the files that `make` gives, unless those made of the same `source` are untouched."""
        top, name = self.store.output_dir, digest(source)[:16]
        written = self._latest.get(name, {}).get("signatures")
        if written is None or any(signature(top / file) != own for file, own in written.items()):
            for path, content in (files := make()).items():
                self.write(path, content)
            self.remember(top / name, b"", signatures={self._name(p): signature(p) for p in files})
