"""The types of the documents."""

from shapes import (
    BASE64, BOOLEAN, COUNT, DAY, HASH, ID, OBJECT, PROOF_HASH, REQUEST_TYPE, STATUS, STRING, TIME, either, nullable,
)

PREFIX = {"size": COUNT, "root": HASH, "consistency": [PROOF_HASH]}
PLACE = nullable({"seq": COUNT, "day": DAY})
EXCERPT = {
    "checkpoint": STRING, "entries": [STRING], "proof": [PROOF_HASH],
    "bodies": [{"seq": COUNT, "data": BASE64, "key": BASE64}],
    "prefixes": [PREFIX],
}
NETWORK = either("folder", "localnet", "devnet", "mainnet")
STATED_ANCHOR = {
    "network": NETWORK, "size": COUNT, "root": HASH, "day": DAY,
    "transaction": nullable(STRING), "block_time": nullable(TIME), "publish": STRING,
}
REQUEST = {
    "proven": {"id": ID, "seq": COUNT, "last_seq": COUNT, "records": COUNT, "parties": COUNT},
    "sealed": nullable({
        "request_id": nullable(STRING), "ground": nullable(STRING), "selector": nullable(STRING),
        "holds_overridden": COUNT, "received_at": nullable(TIME), "erased_at": TIME,
        "due_by": nullable(DAY), "on_time": nullable(BOOLEAN),
    }),
    "asserted": {
        "anchored": BOOLEAN, "rotated_since": BOOLEAN, "in_key_backup": BOOLEAN,
        "disclosed_records": COUNT, "published_bodies": COUNT,
    },
}
SIGNED = {"verifier_key": STRING, "signature": BASE64}
ASSERTED = {"generated_at": TIME, "anchors": [STATED_ANCHOR]}

REPORT = {
    **SIGNED, "format": "memseal-report/1", "requests": [REQUEST], "not_proven": [STRING],
    "evidence": nullable(EXCERPT),
    "verdict": {"ok": BOOLEAN, "problems": [{"code": STRING, "message": STRING}]},
    "proven": nullable({
        "size": COUNT, "root": HASH, "tombstones": COUNT, "requests": COUNT, "records": COUNT, "parties": COUNT,
    }),
    "asserted": {
        **ASSERTED, "period": {"from": nullable(DAY), "to": nullable(DAY)},
        "method": STRING, "purge_pending": BOOLEAN, "keyring_protected": BOOLEAN,
        "last_rotation": nullable(DAY), "last_key_backup": nullable(DAY), "disclosures": COUNT, "lost_records": COUNT,
        "legal_holds": [{"on": either("subject", "record"), "since": DAY, "records": COUNT}],
        "published": [{"network": NETWORK, "entries": COUNT, "bodies": COUNT, "erased_bodies": COUNT}],
        "unanchored": {"entries": COUNT, "tombstones": COUNT},
    },
}
DISCLOSURE = {
    **SIGNED, "format": "memseal-disclosure/1", "asserted": {**ASSERTED, "status": STRING}, "evidence": EXCERPT,
    "proven": {
        "id": ID, "seq": COUNT, "day": DAY, "derived_from": [ID], "body": nullable(OBJECT),
        "attested_by": nullable(STRING), "tombstone": PLACE,
    },
}
CERTIFICATE = {
    **SIGNED, "format": "memseal-certificate/1", "requests": [REQUEST], "evidence": EXCERPT,
    "proven": {"request_id": STRING, "records": [ID]},
    "asserted": {**ASSERTED, "method": STRING, "purge_pending": BOOLEAN},
}


def extended(shape, asserted, **members):
    return {**shape, **members, "asserted": {**shape["asserted"], **asserted}}


TIMESTAMP = {**PREFIX, "time": TIME, "authority": STRING, "token": BASE64}
REQUEST_2 = extended(REQUEST, {
    "shut_on": nullable(DAY), "shredded_on": nullable(DAY), "older_keyring": BOOLEAN, "left_elsewhere": BOOLEAN,
})
UNSHUT = nullable({"waits_for": either("keyring", "shred", "rotation", "removal"), "not_before": nullable(DAY)})
REGISTERED = {
    "request_id": STRING, "scope_token": nullable(STRING), "seq": COUNT, "type": REQUEST_TYPE,
    "status": either("open", "extended", "refused", "closed"),
    "outcome": either("erased", "nothing_matched", "held", None),
    "received_at": nullable(TIME), "misdated": BOOLEAN, "due_by": nullable(DAY), "extension": PLACE, "closing": PLACE,
    "timing": either("in_time", "late", "not_yet_due", "undated", "misdated"),
}
TOTALS = {"requests": COUNT, "open": COUNT, "in_time": COUNT, "late": COUNT, "housekeeping": COUNT}
LISTS_2 = {"requests": [REQUEST_2], "register": [REGISTERED], "timestamps": [TIMESTAMP]}
REPORT_2 = extended(REPORT, {"unshut": UNSHUT}, format="memseal-report/2", register_totals=TOTALS, **LISTS_2)
CERTIFICATE_2 = extended(CERTIFICATE, {"unshut": UNSHUT}, format="memseal-certificate/2", **LISTS_2)
DISCLOSURE_2 = extended(DISCLOSURE, {"key_compromised": BOOLEAN}, format="memseal-disclosure/2", timestamps=[TIMESTAMP])
DIGEST = nullable({"salt": HASH, "digest": HASH})
DECISION = {
    **SIGNED, "format": "memseal-decision/2", "evidence": EXCERPT, "timestamps": [TIMESTAMP],
    "asserted": {**ASSERTED, "statuses_then": [STATUS]},
    "proven": {
        "id": STRING, "record": ID, "seq": COUNT, "at": TIME, "size": COUNT,
        "scope": STRING, "subject": nullable(STRING), "agent": nullable(STRING),
        "used": [{"id": ID, "seq": COUNT, "day": DAY, "body": nullable(OBJECT), "tombstone": PLACE}],
        "reply": nullable({
            "record": ID, "seq": COUNT, "at": TIME, "model": nullable(STRING), "input": DIGEST, "output": DIGEST,
        }),
    },
}
SHAPES = {
    shape["format"]: shape for shape in (REPORT, DISCLOSURE, CERTIFICATE, REPORT_2, DISCLOSURE_2, CERTIFICATE_2, DECISION)
}


def family_of(document):
    return document["format"].partition("/")[0]


def version_of(document):
    return int(document["format"].partition("/")[2])
