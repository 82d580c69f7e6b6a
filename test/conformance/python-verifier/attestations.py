"""A source's signature on a record."""

from encoding import canonical
from keys import is_admissible, verifies
from outcome import require
from shapes import HASH, ID, STRING, TIME, either, fits, matching

COMPROMISED = "; its attesting key was compromised"
SIGNED = {"key": HASH, "signature": matching("[0-9a-f]{128}")}
ATTESTATION = either(SIGNED, {**SIGNED, "at": TIME, "store?": STRING, "corrects?": ID})


def check_attestation(body):
    attestation = body["attestation"]
    require(isinstance(attestation, dict) and HASH(attestation.get("key")), "attestation_invalid")
    public = bytes.fromhex(attestation["key"])
    require(is_admissible(public), "attestation_weak_key")
    require(fits(attestation, ATTESTATION) and {"text", "source", "scope"} <= body.keys(), "attestation_invalid")
    if "corrects" in attestation and "corrects" in body:
        require(attestation["corrects"] == body["corrects"], "attestation_invalid")
    statement = {name: body[name] for name in ("text", "source", "subject", "scope", "key", "object") if name in body}
    further = {name: value for name, value in attestation.items() if name not in SIGNED}
    message = (b"memseal-attest/2\n" if further else b"memseal-attest/1\n") + canonical(statement | further)
    require(verifies(public, message, bytes.fromhex(attestation["signature"])), "attestation_invalid")


def check_source(document, source_keys, origins):
    require(document and document["proven"].get("attested_by") in source_keys, "source_key_mismatch")
    asserted = document["asserted"]
    require(not asserted.get("key_compromised") and not asserted["status"].endswith(COMPROMISED), "attestation_compromised")
    require(document["proven"]["body"]["attestation"].get("store") in (None, *origins), "attestation_other_store")
