"""Disclosures."""

from attestations import COMPROMISED, check_attestation
from document_shapes import version_of
from encoding import same_json
from outcome import require
from shapes import STATUS, TIME

ENDS = ("superseded", "invalidated")


def stated_status(disclosure):
    """The status without its endings, or None if it is ill-formed."""
    stated = disclosure["asserted"]["status"]
    if disclosure["proven"]["attested_by"] and version_of(disclosure) == 1:
        stated = stated.removesuffix(COMPROMISED)
    status, is_pending, time = stated.partition(" from ")
    return status if not is_pending or (status in ENDS and TIME(time)) else None


def check_disclosure(disclosure, excerpt):
    types = [entry["type"] for entry in excerpt.entries]
    require(types == (["record"] if excerpt.bodies else ["record", "tombstone"]), "document_malformed")
    record, tombstone = excerpt.entries[0], None if excerpt.bodies else excerpt.entries[1]
    require(not tombstone or tombstone.get("record") == record["id"], "document_malformed")
    body = excerpt.bodies.get(record["seq"])
    is_attested = body and "attestation" in body
    if is_attested:
        check_attestation(body)
    proven = {
        **{name: record[name] for name in ("id", "seq", "day")},
        "derived_from": record.get("derived_from", []),
        "body": body,
        "attested_by": body["attestation"]["key"] if is_attested else None,
        "tombstone": tombstone and {"seq": tombstone["seq"], "day": tombstone["day"]},
    }
    require(same_json(disclosure["proven"], proven), "claim_changed")
    status = stated_status(disclosure)
    require(status == "forgotten" if tombstone else STATUS(status), "status_misstated")
    require(is_attested or not disclosure["asserted"].get("key_compromised"), "status_misstated")


def check_status(disclosure, answered_for, is_all_replayed):
    record = disclosure["proven"]["id"]
    its_entries = [entry for entry in answered_for if record in (entry["id"], entry.get("record"))]
    statuses = [entry.get("status", "forgotten") for entry in its_entries if "status" in entry or "erasure" in entry]
    stated = stated_status(disclosure)
    if disclosure["proven"]["body"] and statuses and statuses[-1] != stated:
        require(not (stated == "active" and statuses[-1] in ENDS), "status_unproven")
        require(statuses[-1] != "forgotten" and not is_all_replayed, "status_misstated")
