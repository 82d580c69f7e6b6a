"""Decisions' proofs."""

import hmac

from document_shapes import DIGEST, family_of
from encoding import same_json
from entries import of_type
from outcome import require
from shapes import COUNT, ID, STRING, fits, nullable

HIDDEN_KINDS = ("decision", "reply", "request")
OF_A_DECISION = {
    "label": STRING, "scope": STRING, "subject": nullable(STRING), "agent": nullable(STRING), "cites": [ID], "size": COUNT,
}
OF_A_REPLY = {"model": nullable(STRING), "input": DIGEST, "output": DIGEST}


def marked(entries, policy):
    return [entry for entry in of_type(entries, "record") if entry.get("policy") == policy]


def tombstones_of(entries, record):
    return [entry for entry in of_type(entries, "tombstone") if entry.get("record") == record]


def check_not_erased_before(entries, record, decision_seq):
    require(all(entry["seq"] > decision_seq for entry in tombstones_of(entries, record)), "used_after_erasure")


def members_of(body, shape):
    meta = body["meta"] if isinstance(body.get("meta"), dict) else {}
    members = {name: (meta if name in ("size", "model") else body).get(name) for name in shape}
    require(fits(members, shape), "decision_malformed")
    return members


def used_records(excerpt, cites, size, decision):
    records = {entry["id"]: entry for entry in of_type(excerpt.entries, "record")}
    require(all(id in records and records[id].get("policy") not in HIDDEN_KINDS for id in cites), "decision_record_unknown")
    require(all(records[id]["seq"] < size for id in cites), "decision_record_later")
    used = []
    for id in cites:
        check_not_erased_before(excerpt.entries, id, decision["seq"])
        seq, day = records[id]["seq"], records[id]["day"]
        tombstone = next(({"seq": it["seq"], "day": it["day"]} for it in tombstones_of(excerpt.entries, id)), None)
        used.append({"id": id, "seq": seq, "day": day, "body": excerpt.bodies.get(seq), "tombstone": tombstone})
    return used


def check_decision(proof, excerpt):
    decisions = marked(excerpt.entries, "decision")
    require(len(decisions) == 1 and decisions[0]["seq"] in excerpt.bodies, "decision_malformed")
    decision, body = decisions[0], excerpt.bodies[decisions[0]["seq"]]
    members = members_of(body, OF_A_DECISION)
    require(len(set(members["cites"])) == len(members["cites"]), "decision_malformed")
    reply = next(iter(marked(excerpt.entries, "reply")), None)
    reply_body = excerpt.bodies.get(reply["seq"], {}) if reply else {}
    reply_members = members_of(reply_body, OF_A_REPLY)
    require(members["size"] <= decision["seq"], "decision_record_later")
    used = used_records(excerpt, members["cites"], members["size"], decision)
    require(not reply or (reply["seq"] > decision["seq"] and reply_body.get("cites") == [decision["id"]]), "reply_mismatch")
    erased = [record for record in used if record["tombstone"]]
    require(len(excerpt.entries) == 1 + len(used) + len(erased) + bool(reply), "document_malformed")
    require(not any(record["body"] for record in erased), "document_malformed")
    proven = {
        **{name: members[name] for name in ("scope", "subject", "agent", "size")},
        "id": members["label"], "record": decision["id"], "seq": decision["seq"], "at": body["at"], "used": used,
        "reply": reply and {"record": reply["id"], "seq": reply["seq"], "at": reply_body["at"], **reply_members},
    }
    require(same_json(proof["proven"], proven) and len(proof["asserted"]["statuses_then"]) == len(used), "claim_changed")


def check_statuses_then(proof, replayed):
    proven = proof["proven"]
    for record, stated in zip(proven["used"], proof["asserted"]["statuses_then"]):
        check_not_erased_before(replayed, record["id"], proven["seq"])
        if len(replayed) >= proven["seq"]:
            its = [entry for entry in replayed[: proven["size"]] if record["id"] in (entry["id"], entry.get("record"))]
            require([entry["status"] for entry in its if "status" in entry][-1] == stated, "status_misstated")


def check_texts(documents, texts):
    """The prompt and the answer that the caller gave, as `input` and `output`."""
    replies = [each["proven"]["reply"] for each in documents if each and family_of(each) == "memseal-decision"]
    require(replies and all(reply and reply[role] for reply in replies for role in texts), "digest_absent")
    for reply in replies:
        for role, data in texts.items():
            digest = hmac.digest(bytes.fromhex(reply[role]["salt"]), data, "sha256").hex()
            require(digest == reply[role]["digest"], "digest_mismatch")
