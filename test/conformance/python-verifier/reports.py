"""Reports."""

from document_shapes import version_of
from entries import events, of_type
from erasure_requests import agree, requests_named_by
from outcome import require
from register import possible_steps

NOT_PROVEN = [
    "That nobody kept a key or a text: in a backup, a snapshot, an export, a disclosure or a model's context.",
    "That the records erased were all that was held about a person, or that every request received was logged.",
    "That dates and grounds are true. The log fixes them, and only an anchor's block time bounds a date.",
    "That the key signed no other history and has logged nothing since. Only the anchors can show that.",
]
NOT_PROVEN_2 = [
    *NOT_PROVEN[:2],
    "That dates and grounds are true. The log fixes them, and only a timestamp, a witness or a block time bounds a date.",
    NOT_PROVEN[3],
]


def period_of(report):
    period = report["asserted"]["period"]
    return period["from"] or "0000-01-01", period["to"] or "9999-12-31"


def in_period(report, entries):
    start, end = period_of(report)
    return [entry for entry in entries if start <= entry["day"] <= end]


def tombstones_in_period(report, entries):
    return in_period(report, of_type(entries, "tombstone"))


def check_fences(report, entries):
    start, end = period_of(report)
    earlier = [entry for entry in entries if entry["day"] < start]
    later = [entry for entry in entries if entry["day"] > end]
    count = earlier[-1]["erased"] if earlier else 0
    last = later[0]["erased"] - (later[0]["type"] == "tombstone") if later else entries[-1]["erased"]
    for tombstone in tombstones_in_period(report, entries):
        count += 1
        require(tombstone["erased"] <= count, "erasure_omitted")
        require(count == tombstone["erased"] <= last, "erased_miscounted")
    require(count >= last, "erasure_omitted")


def check_report(report, excerpt):
    require(report["verdict"]["ok"] and not report["verdict"]["problems"] and excerpt, "verdict_failed")
    entries, stated = excerpt.entries, report["requests"]
    require(entries and entries[-1]["seq"] == excerpt.head.size - 1, "erasure_omitted")
    check_fences(report, entries)
    may_be_opened = of_type(entries, "erasure") if version_of(report) == 1 else possible_steps(entries)
    require(excerpt.bodies.keys() <= {entry["seq"] for entry in may_be_opened}, "body_unexpected")
    requests = requests_named_by(tombstones_in_period(report, entries), excerpt)
    listed = {request["proven"]["id"] for request in stated}
    require(all(request["proven"]["id"] in listed for request in requests), "erasure_omitted")
    proven = {
        "size": excerpt.head.size,
        "root": excerpt.head.root.hex(),
        "tombstones": entries[-1]["erased"],
        "requests": len(requests),
        **{name: sum(request["proven"][name] for request in requests) for name in ("records", "parties")},
    }
    require(report["proven"] == proven and agree("proven", stated, requests), "count_changed")
    require(agree("sealed", stated, requests), "request_changed")
    require(report["not_proven"] == (NOT_PROVEN if version_of(report) == 1 else NOT_PROVEN_2), "limits_changed")
    check_unopened(report, excerpt, [])


def check_unopened(report, excerpt, replayed):
    known = {entry["seq"]: entry for entry in replayed[: excerpt.head.size] + excerpt.entries}
    to_open = {request["proven"]["seq"] for request in report["requests"]}
    if version_of(report) == 2:
        to_open |= {entry["seq"] for entry in in_period(report, possible_steps(excerpt.entries))}
    for seq in to_open - excerpt.bodies.keys():
        later = [entry for position, entry in known.items() if position > seq]
        require(len(later) < excerpt.head.size - seq - 1 or events(later, "recovery"), "request_withheld")


def check_nothing_omitted(report, shown, answered_for):
    to_show = tombstones_in_period(report, answered_for)
    if version_of(report) == 1:
        require(not events(answered_for, "request"), "erasure_omitted")
    else:
        to_show += in_period(report, possible_steps(answered_for))
    require(all(entry["seq"] in shown for entry in to_show), "erasure_omitted")
