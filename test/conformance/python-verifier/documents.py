"""What all documents share: their rules by themselves, and against anchors."""

from certificates import check_certificate
from days import day_an_hour_before, day_of
from decisions import check_decision, check_statuses_then
from disclosures import check_disclosure, check_status
from document_shapes import SHAPES, family_of, version_of
from encoding import canonical, depth, from_base64, peek_json, refuse_later_format, sha256, strict_json
from entries import of_type
from erasure_requests import check_remains
from excerpts import head_of, read_excerpt
from keys import verifies
from outcome import require
from register import check_register
from reports import check_nothing_omitted, check_report, check_unopened
from shapes import fits

MAX_DEPTH = 64
FAMILIES = {
    "memseal-report": check_report,
    "memseal-disclosure": check_disclosure,
    "memseal-certificate": check_certificate,
    "memseal-decision": check_decision,
}


def message_of(document):
    signed = canonical({member: value for member, value in document.items() if member != "signature"})
    if version_of(document) == 1:
        return b"memseal-report/1\n" + signed
    return b"memseal-document/2\n" + sha256(signed).hex().encode()


def read_document(text, keys, witnesses):
    """The document, the trusted key that signed it, and its excerpt."""
    claimed = peek_json(text)
    name = str(claimed.get("format")) if isinstance(claimed, dict) else ""
    family, slash, _ = name.partition("/")
    require(slash and family in FAMILIES, "file_unknown")
    refuse_later_format(name, family, 2)
    document = strict_json(text, "document_malformed")
    require(name in SHAPES and fits(document, SHAPES[name]) and depth(document) <= MAX_DEPTH, "document_malformed")
    key = next((key for key in keys if key.line == document["verifier_key"]), None)
    require(key, "wrong_key")
    require(verifies(key.public, message_of(document), from_base64(document["signature"])), "document_edited")
    evidence = document["evidence"]
    excerpt = evidence and read_excerpt(evidence, document.get("timestamps", []), key, witnesses)
    if excerpt:
        check_not_before(document, excerpt.entries)
    FAMILIES[family](document, excerpt)
    if "register" in document:
        check_register(document, excerpt)
        check_remains(document, excerpt)
    return document, key, excerpt


def check_not_before(document, entries):
    require(all(entry["day"] <= day_of(document["asserted"]["generated_at"]) for entry in entries), "document_misdated")


def check_document_against(log, document, excerpt):
    is_report = family_of(document) == "memseal-report"
    size, shown = excerpt.head.size, {entry["seq"] for entry in excerpt.entries}
    settled_day = day_an_hour_before(document["asserted"]["generated_at"])
    answered_for = [entry for entry in log.entries if entry["seq"] < size or entry["day"] < settled_day]

    require(is_report or max(shown) < log.newest.size, "not_anchored")
    require(not any(map(log.is_off, [excerpt.head, *excerpt.prefixes])), "fork")
    require(not any(map(log.contradicts, excerpt.entries)), "fork")
    if size > log.newest.size:
        require(log.newest in excerpt.prefixes, "anchors_behind")
    else:
        require(log.is_on(excerpt.head), "not_anchored")
    if is_report:
        check_nothing_omitted(document, shown, answered_for)
        require(document["proven"]["tombstones"] >= len(of_type(log.entries[:size], "tombstone")), "erased_miscounted")
        check_unopened(document, excerpt, log.entries)
    else:
        check_not_before(document, log.entries[:size])
    if log.entries:
        past_replay = [entry for entry in excerpt.entries if entry["seq"] >= len(log.entries)]
        require(all(entry["day"] >= log.entries[-1]["day"] for entry in past_replay), "day_decreased")
    listed = {request["proven"]["id"] for request in document.get("requests", [])}
    require(all(entry["seq"] in shown for entry in log.entries if entry.get("erasure") in listed), "erasure_omitted")
    require(not any(log.is_off(head_of(anchor)) for anchor in document["asserted"]["anchors"]), "anchor_misstated")
    if family_of(document) == "memseal-disclosure":
        check_status(document, answered_for, len(log.entries) >= size)
    if family_of(document) == "memseal-decision":
        check_statuses_then(document, log.entries)
