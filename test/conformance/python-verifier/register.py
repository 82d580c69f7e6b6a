"""The register of version 2: each request as its steps leave it."""

from dataclasses import dataclass, field

from days import day_of, months_after
from entries import events, of_type
from outcome import require
from shapes import REQUEST_TYPE, STRING, TIME

STEPS = ("open", "extend", "refuse", "close", "held", "nothing_matched")
ROUTINE_SELECTORS = ("retention", "import_undo", "register", "recovery", "panic")
UNCOUNTED_SELECTORS = ("register", "replies")


def place_of(entry):
    return entry and {"seq": entry["seq"], "day": entry["day"]}


@dataclass
class Request:
    seq: int
    at: str
    type: str
    receipts: list = field(default_factory=list)
    first_extend: dict | None = None
    closing: dict | None = None
    is_refused: bool = False
    outcome: str | None = None

    def take(self, step, entry, body):
        if TIME(body.get("received_at")):
            self.receipts.append(body["received_at"])
        if step in ("open", "held"):
            self.closing = None
        elif step == "extend":
            self.first_extend = self.first_extend or entry
        elif step in ("close", "refuse") or self.type == "erasure" or self.closing:
            self.closing, self.is_refused = entry, step == "refuse"
        if step in ("held", "erased") or (step == "nothing_matched" and self.outcome != "erased"):
            self.outcome = step

    def listed(self, today):
        received_at = min([*self.receipts, self.at]) if self.receipts else None
        misdated = bool(self.receipts) and min(self.receipts) > self.at
        due_by, extension = received_at and months_after(day_of(received_at), 1), None
        if due_by and self.first_extend and self.first_extend["day"] <= due_by:
            due_by, extension = months_after(day_of(received_at), 3), self.first_extend
        if self.closing:
            status, last_day, timing = "refused" if self.is_refused else "closed", self.closing["day"], "in_time"
        else:
            status, last_day, timing = "extended" if extension else "open", today, "not_yet_due"
        return {
            "seq": self.seq, "type": self.type, "status": status, "outcome": self.outcome,
            "received_at": received_at, "misdated": misdated, "due_by": due_by,
            "extension": place_of(extension), "closing": place_of(self.closing),
            "timing": "undated" if not due_by else "late" if last_day > due_by else "misdated" if misdated else timing,
        }


def possible_steps(entries):
    return sorted(of_type(entries, "erasure") + events(entries, "request"), key=lambda entry: entry["seq"])


def step_of(entry, body):
    if entry["type"] == "erasure":
        is_routine = body.get("selector") in ROUTINE_SELECTORS and not TIME(body.get("received_at"))
        return "routine" if is_routine else "erased"
    require(STRING(body.get("request_id")) and body.get("step") in STEPS, "body_malformed")
    require(body["step"] != "open" or REQUEST_TYPE(body.get("type")), "body_malformed")
    return body["step"]


def register_of(excerpt, today):
    """The register and its totals."""
    requests, by_erasure, housekeeping = {}, {}, 0
    for entry in excerpt.entries:
        if entry["type"] == "tombstone":
            request = by_erasure.get(entry["erasure"])
            if request and request.closing:
                request.closing = entry
        elif body := excerpt.bodies.get(entry["seq"]):
            step = step_of(entry, body)
            name = tuple(body[part] if STRING(body.get(part)) else None for part in ("request_id", "scope_token"))
            is_closed = name in requests and requests[name].closing
            if name[0] is None or (step == "routine" and not is_closed):
                housekeeping += body.get("selector") not in UNCOUNTED_SELECTORS
                continue
            first = Request(entry["seq"], body["at"], body["type"] if step == "open" else "erasure")
            requests.setdefault(name, first).take(step, entry, body)
            if entry["type"] == "erasure":
                by_erasure[entry["id"]] = requests[name]
    register = [{"request_id": id, "scope_token": token, **each.listed(today)} for (id, token), each in requests.items()]
    return register, {
        "requests": len(register),
        "open": sum(not request["closing"] for request in register),
        **{timing: sum(request["timing"] == timing for request in register) for timing in ("in_time", "late")},
        "housekeeping": housekeeping,
    }


def check_register(document, excerpt):
    register, totals = register_of(excerpt, day_of(document["asserted"]["generated_at"]))
    require(document["register"] == register and document.get("register_totals", totals) == totals, "request_changed")
