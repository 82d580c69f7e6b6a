"""Certificates."""

from document_shapes import version_of
from entries import events, of_type
from erasure_requests import agree, requests_named_by
from excerpts import erased_records
from outcome import require
from shapes import STRING


def check_certificate(certificate, excerpt):
    tombstones = of_type(excerpt.entries, "tombstone")
    requests = requests_named_by(tombstones, excerpt)
    request_events = events(excerpt.entries, "request") if version_of(certificate) == 2 else []
    steps = [request["proven"] for request in requests] + request_events
    ids = [excerpt.bodies.get(step["seq"], {}).get("request_id") for step in steps]
    require(all(id and STRING(id) for id in ids) and len(set(ids)) == 1, "document_malformed")
    require(len(excerpt.entries) == len(steps) + len(tombstones), "document_malformed")
    proven = {"request_id": ids[0], "records": erased_records(tombstones)}
    require(certificate["proven"] == proven, "claim_changed")
    require(all(agree(part, certificate["requests"], requests) for part in ("proven", "sealed")), "claim_changed")
