"""The three providers' batch APIs, as a `respond` for the loopback server."""

import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from loopback import Call, Raw, as_raw

EXPIRED = object()


@dataclass
class Batch:
    id: str
    name: str
    calls: dict  # by the request's key
    created: float
    polls: int = 0
    answers: dict = None
    state: str = "completed"


class Batches:
    """`answer` is called once for each request in a batch, as `respond` is. It may give EXPIRED.

    A batch ends on its second poll, unless `running` is set. Results come back in reverse.
    """

    def __init__(self, server, answer):
        self.server, self.answer = server, answer
        self.batches, self.files, self.direct = {}, {}, []
        self.running, self.state = False, "completed"
        self.after_create = lambda response: response
        server.respond = self

    @property
    def sizes(self):
        return [len(batch.calls) for batch in self.batches.values()]

    def __call__(self, call):
        path = call.path.partition("?")[0]
        last = path.rpartition("/")[2]
        if path.endswith("/files"):
            lines = [json.loads(x) for x in call.data.splitlines() if x.startswith(b"{")]
            self.files[name := f"file-{len(self.files)}"] = lines
            return Raw(200, {"id": name})
        if path.endswith(("/content", "/results")):
            lines = self.files[path.split("/")[-2]]
            return Raw(200, "".join(json.dumps(line) + "\n" for line in lines).encode())
        if "atch" not in path:
            self.direct.append(call)
            return self.answer(call)
        kind = "gemini" if "x-goog-api-key" in call.headers else "openai"
        kind = "anthropic" if "/messages" in path else kind
        shown = getattr(self, kind)
        if call.method == "POST":
            return self.after_create(Raw(200, shown(self.create(kind, call.body))))
        if last == "batches":
            listed = [shown(batch) for batch in reversed(self.batches.values())]
            return Raw(200, {"data": listed, "operations": listed, "has_more": False})
        if last not in self.batches:
            return Raw(404, {"error": {"code": 404, "message": "no such batch"}})
        batch = self.batches[last]
        batch.polls += 1
        if batch.polls > 1 and batch.answers is None and not self.running:
            batch.state, calls = self.state, reversed(batch.calls.items())
            answers = {key: (c, self.answer(c)) for key, c in calls if self.state == "completed"}
            batch.answers = {
                k: a if a is EXPIRED else as_raw(c, a) for k, (c, a) in answers.items()
            }
        return Raw(200, shown(batch))

    def create(self, kind, body):
        if kind == "openai":
            name, lines = body["metadata"]["isokit"], self.files[body["input_file_id"]]
            calls = {x["custom_id"]: Call(x["url"], {}, x["body"]) for x in lines}
        elif kind == "anthropic":
            name = ""
            calls = {x["custom_id"]: Call("/messages", {}, x["params"]) for x in body["requests"]}
        else:
            name, lines = body["batch"]["displayName"], body["batch"]["inputConfig"]["requests"]
            calls = {x["metadata"]["key"]: Call("", {}, x["request"]) for x in lines["requests"]}
        batch = Batch(f"b{len(self.batches)}", name, calls, time.time())
        self.batches[batch.id] = batch
        return batch

    def openai(self, batch):
        shown = {
            "id": batch.id,
            "created_at": int(batch.created),
            "metadata": {"isokit": batch.name},
        }
        if batch.answers is None:
            return shown | {"status": "in_progress"}
        good, bad = self.files[f"{batch.id}-out"], self.files[f"{batch.id}-errors"] = [], []
        for key, answer in batch.answers.items():
            if answer is EXPIRED:
                bad.append({"custom_id": key, "response": None, "error": {"code": "batch_expired"}})
            else:
                response = {"status_code": answer.status, "body": answer.body}
                (good if answer.status == 200 else bad).append(
                    {"custom_id": key, "response": response}
                )
        return shown | {
            "status": "expired" if EXPIRED in batch.answers.values() else batch.state,
            "output_file_id": f"{batch.id}-out" if good else None,
            "error_file_id": f"{batch.id}-errors" if bad else None,
        }

    def anthropic(self, batch):
        def result(answer):
            if answer is None or answer is EXPIRED:
                return {"type": "expired" if answer else "canceled"}
            if answer.status == 200:
                return {"type": "succeeded", "message": answer.body}
            kind = "invalid_request_error" if answer.status == 400 else "api_error"
            return {"type": "errored", "error": {"type": "error", "error": {"type": kind}}}

        if ended := batch.answers is not None:
            self.files[batch.id] = [
                {"custom_id": key, "result": result(batch.answers.get(key))}
                for key in reversed(batch.calls)
            ]
        return {
            "id": batch.id,
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {"processing": len(batch.calls)},
            "results_url": f"{self.server.root}/v1/messages/batches/{batch.id}/results",
        }

    def gemini(self, batch):
        shown = {"displayName": batch.name, "state": "BATCH_STATE_RUNNING"}
        if batch.answers is not None:
            lines = [
                {"metadata": {"key": key}}
                | (
                    {"response": a.body}
                    if a.status == 200
                    else {"error": {"code": 3 if a.status == 400 else 13}}
                )
                for key, a in batch.answers.items()
                if a is not EXPIRED
            ]
            state = batch.state.replace("completed", "succeeded").upper()
            shown |= {"state": f"BATCH_STATE_{state}"}
            shown |= {"output": {"inlinedResponses": {"inlinedResponses": lines}}}
        return {"name": f"batches/{batch.id}", "metadata": shown}
