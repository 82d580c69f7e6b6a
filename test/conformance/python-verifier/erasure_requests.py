"""Requests, computed again from an excerpt."""

from days import begins_within_a_day_after, day_of, moment, months_after
from entries import of_type
from excerpts import erased_records
from outcome import require
from shapes import COUNT, STRING, TIME


def sealed_of(erasure, body):
    def member(name, shape, otherwise=None):
        return body[name] if shape(body.get(name)) else otherwise

    received_at = member("received_at", TIME)
    if received_at:
        require(begins_within_a_day_after(day_of(received_at), moment(body["at"]).timestamp()), "request_misdated")
    due_by = received_at and months_after(day_of(received_at), 1)
    return {
        **{name: member(name, STRING) for name in ("request_id", "ground", "selector")},
        "holds_overridden": member("holds_overridden", COUNT, 0),
        "received_at": received_at,
        "erased_at": body["at"],
        "due_by": due_by,
        "on_time": due_by and erasure["day"] <= due_by,
    }


def request_of(erasure_id, excerpt):
    erasure = next((entry for entry in of_type(excerpt.entries, "erasure") if entry["id"] == erasure_id), None)
    require(erasure, "erasure_omitted")
    tombstones = [entry for entry in excerpt.entries if entry.get("erasure") == erasure_id]
    for tombstone in tombstones:
        require(tombstone["seq"] > erasure["seq"] and tombstone["day"] == erasure["day"], "tombstone_late")
    proven = {
        "id": erasure_id,
        "seq": erasure["seq"],
        "last_seq": tombstones[-1]["seq"],
        "records": len(erased_records(tombstones)),
        "parties": len({tombstone["party"] for tombstone in tombstones if "party" in tombstone}),
    }
    body = excerpt.bodies.get(erasure["seq"])
    return {"proven": proven, "sealed": body and sealed_of(erasure, body)}


def requests_named_by(tombstones, excerpt):
    return [request_of(erasure_id, excerpt) for erasure_id in dict.fromkeys(each["erasure"] for each in tombstones)]


def agree(part, stated, computed):
    return [request[part] for request in stated] == [request[part] for request in computed]


def check_remains(document, excerpt):
    """What version 2 says is left of the erased."""
    today = day_of(document["asserted"]["generated_at"])
    for request in document["requests"]:
        asserted, body = request["asserted"], excerpt.bodies.get(request["proven"]["seq"], {})
        shut_on = asserted["shut_on"]
        require(bool(shut_on) == asserted["rotated_since"], "remains_misstated")
        require(not shut_on or day_of(body.get("at", "")) <= shut_on <= today, "remains_misstated")
        require(asserted["shredded_on"] in (None, shut_on), "remains_misstated")
        require(asserted["left_elsewhere"] == (body.get("left_elsewhere") is True), "remains_misstated")
    are_all_shut = all(request["asserted"]["rotated_since"] for request in document["requests"])
    require((document["asserted"]["unshut"] is None) == are_all_shut, "remains_misstated")
