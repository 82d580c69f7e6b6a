"""An auditor's draw."""

from itertools import count

from document_shapes import family_of
from encoding import sha256
from entries import events, of_type
from outcome import require

RANGE = 2**48


def draw(records, key, seed, wanted):
    total = len(records)
    secret = sha256(f"memseal-sample/1\n{key.line}\n{total}\n{seed}".encode())
    places, rounds = set(), count()
    while len(places) < min(wanted, total):
        number = int.from_bytes(sha256(secret, next(rounds).to_bytes(8, "big"))[:6], "big")
        if number < RANGE - RANGE % total:
            places.add(number % total)
    return [records[place] for place in places]


def check_sample(log, head, key, seed, wanted, documents):
    log.require_on(head)
    require(head.size <= len(log.entries), "sample_unchecked")
    drawn = {record["id"]: record for record in draw(of_type(log.entries[: head.size], "record"), key, seed, wanted)}
    for document in documents:
        is_disclosure = document and family_of(document) == "memseal-disclosure"
        require(is_disclosure and drawn.pop(document["proven"]["id"], None), "sample_mismatch")
    require(all(events(log.entries[missing["seq"] :], "recovery") for missing in drawn.values()), "sample_mismatch")
    require(not drawn, "sample_incomplete")
