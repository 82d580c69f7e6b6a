"""One bundle, by itself."""

from dataclasses import dataclass, field
from itertools import pairwise

from checkpoints import Checkpoint, read_checkpoint
from encoding import canonical, from_base64, peek_json, refuse_later_format, sha256, strict_json
from entries import Entry, of_type
from keys import verifies
from outcome import require
from shapes import ANY, BASE64, COUNT, DAY, HASH, ID, PROOF_HASH, STRING, at_most, fits
from tree import leaf_hash, root_of

BUNDLE = {
    "format": "memseal-l3/1", "created_at": DAY, "owner": HASH, "root": HASH,
    "records": [{"id": ID, "created_at": DAY, "data": BASE64}],
    "forgets": [{"id": ID, "destroyed_at": DAY}],
    "log": {
        "checkpoint": STRING, "previous_size": COUNT, "consistency": at_most(64, PROOF_HASH),
        "first": COUNT, "entries": [STRING], "signature?": ANY,
    },
}


@dataclass
class Bundle:
    checkpoint: Checkpoint
    entries: list
    first: int = 0
    previous_size: int = 0
    consistency: list = field(default_factory=list)
    records: list = field(default_factory=list)

    @property
    def head(self):
        return self.checkpoint.head

    @property
    def end(self):
        return self.first + len(self.entries)


def check_sequence(bundle):
    seqs, size = [entry["seq"] for entry in bundle.entries], bundle.head.size
    require(len(set(seqs)) == len(seqs) and bundle.end <= size, "entry_added")
    require(all(bundle.first <= seq < bundle.end for seq in seqs), "entry_dropped")
    require(seqs == sorted(seqs), "entry_reordered")
    require(not seqs or size in (bundle.end, bundle.previous_size), "log_truncated")
    require(all(entry["prev"] == before.leaf.hex() for before, entry in pairwise(bundle.entries)), "entry_edited")


def forgets_of(entries):
    tombstones = of_type(entries, "tombstone")
    return [{"id": entry.get("record") or entry["party"], "destroyed_at": entry["day"]} for entry in tombstones]


def leaves_of(members):
    records = [leaf_hash(from_base64(record["data"])) for record in members["records"]]
    forgets = [f"AIFA-FORGET|{forget['id']}|{forget['destroyed_at']}" for forget in members["forgets"]]
    return records + [sha256(b"\x02", forget.encode()) for forget in forgets]


def statement_of(members, bundle):
    return canonical({
        **{name: members[name] for name in ("format", "created_at", "owner", "root")},
        **{name: members["log"][name] for name in ("previous_size", "consistency", "first")},
        "size": bundle.head.size,
        "log_root": bundle.head.root.hex(),
        "leaves": len(members["records"]) + len(members["forgets"]),
        "entries": len(bundle.entries),
        "last_leaf": bundle.entries[-1].leaf.hex() if bundle.entries else None,
    })


def read_bundle(text, key, witnesses):
    claimed = peek_json(text)
    require(isinstance(claimed, dict) and STRING(claimed.get("format")), "not_a_bundle")
    refuse_later_format(claimed["format"], "memseal-l3", 1)
    members = strict_json(text, "bundle_malformed")
    require(fits(members, BUNDLE), "bundle_malformed")
    log = members["log"]
    checkpoint = read_checkpoint(log["checkpoint"], key, witnesses)
    require(checkpoint.head.size >= max(1, log["first"]), "bundle_malformed")
    require(log["previous_size"] > 0 or not log["consistency"], "bundle_malformed")
    entries = [Entry(entry.encode()) for entry in log["entries"]]
    consistency = [from_base64(line) for line in log["consistency"]]
    bundle = Bundle(checkpoint, entries, log["first"], log["previous_size"], consistency, members["records"])

    require(members["owner"] == sha256(key.name.encode()).hex(), "bundle_changed")
    check_sequence(bundle)
    require(members["forgets"] == forgets_of(entries), "forgets_mismatch")
    require(members["root"] == root_of(leaves_of(members)).hex(), "bundle_changed")
    signature = from_base64(log["signature"]) if STRING(log.get("signature")) else None
    message = b"memseal-bundle/1\n" + statement_of(members, bundle)
    require(verifies(key.public, message, signature), "bundle_signature_invalid")
    return bundle
