"""A data set on the hub, whose revision is recorded as it really was."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

from loopback import Loopback, Raw

OLD, NEW = "a" * 40, "b" * 40
COMMITS = {"v1": OLD, "main": NEW, OLD: OLD, NEW: NEW}
LOAD = """if True:
    import sys, datasets, isokit

    datasets.config.USE_PARQUET_EXPORT = False  # that is on another host
    for revision in sys.argv[1:]:
        try:
            (task,) = isokit.load_tasks(data=f"hf://datasets/lab/sums{revision}")
            print(task.source["revision"], task.problems[0].truth)
        except isokit.InputError as error:
            print("refused" if "Go online" in str(error) else error)
"""


def respond(call):
    """Enough of the hub for a data set with two commits, each with its first letter as a label."""
    path = unquote(call.path).partition("?")[0]
    commit = next((COMMITS[word] for word in path.split("/") if word in COMMITS), NEW)
    files = {"README.md": b"Sums.", "test.csv": f"question,answer\nWhich?,{commit[0]}\n".encode()}
    entries = {
        name: {"type": "file", "path": name, "size": len(data)}
        | {"oid": hashlib.sha1(data).hexdigest()}
        for name, data in files.items()
    }
    name = path.rpartition("/")[2]
    if "/resolve/" in path and name in files:
        return Raw(200, files[name], {"x-repo-commit": commit, "etag": entries[name]["oid"]})
    if "/resolve/" in path or ("/tree/" in path and name not in COMMITS):
        return Raw(404, {}, {"x-error-code": "EntryNotFound"})
    if "/tree/" in path or "/paths-info/" in path:
        return Raw(200, list(entries.values()))
    return Raw(
        200, {"id": "lab/sums", "sha": commit, "siblings": [{"rfilename": n} for n in files]}
    )


def test_the_commit_is_recorded_and_offline_no_other_stands_in_for_it():
    def load(offline, *revisions):
        """In a process of its own, since the hub's libraries read these on import."""
        settings = {"HF_ENDPOINT": hub.root, "HF_HUB_OFFLINE": str(offline)}
        settings |= {"HF_HOME": str(Path("hf").absolute()), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        line = [sys.executable, "-c", LOAD, *revisions]
        return subprocess.check_output(line, env=os.environ | settings, text=True).splitlines()

    with Loopback(respond) as hub:
        assert load(0, "@v1", "") == [f"{OLD} a", f"{NEW} b"]
        assert load(1, "", f"@{NEW}", "@v1", f"@{OLD}") == [f"{NEW} b"] * 2 + ["refused"] * 2
