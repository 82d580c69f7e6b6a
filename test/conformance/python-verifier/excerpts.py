"""The evidence that every document carries."""

from dataclasses import dataclass
from itertools import pairwise

from bodies import open_body
from checkpoints import Checkpoint, read_checkpoint
from encoding import from_base64
from entries import Entry, of_type
from outcome import require
from tree import Head, excerpt_root, is_consistent


@dataclass
class Excerpt:
    """What a file proves. A proof is an excerpt of one entry, and a checkpoint of none."""

    checkpoint: Checkpoint
    entries: list
    bodies: dict  # by seq
    prefixes: list

    @property
    def head(self):
        return self.checkpoint.head


def head_of(members):
    return Head(members["size"], bytes.fromhex(members["root"]))


def are_distinct(items):
    return len(set(items)) == len(items)


def read_excerpt(evidence, timestamps, key, witnesses):
    checkpoint = read_checkpoint(evidence["checkpoint"], key, witnesses)
    entries = [Entry(entry.encode()) for entry in evidence["entries"]]
    require(all(before["seq"] < entry["seq"] for before, entry in pairwise(entries)), "inclusion_failed")
    leaves = {entry["seq"]: entry.leaf for entry in entries}
    root = excerpt_root(leaves, checkpoint.head.size, map(from_base64, evidence["proof"]))
    require(root == checkpoint.head.root, "inclusion_failed")

    require(all(before["day"] <= entry["day"] for before, entry in pairwise(entries)), "day_decreased")
    require(are_distinct([entry["id"] for entry in entries]), "id_repeated")
    require(are_distinct(erased_records(entries)), "used_after_erasure")

    sealed = {entry["seq"]: entry for entry in entries if "seal" in entry}
    opened = [body["seq"] for body in evidence["bodies"]]
    require(are_distinct(opened) and sealed.keys() >= set(opened), "body_unexpected")
    bodies = {
        body["seq"]: open_body(sealed[body["seq"]], from_base64(body["data"]), from_base64(body["key"]))
        for body in evidence["bodies"]
    }
    prefixes = evidence["prefixes"] + timestamps  # No token is opened, but its head is checked.
    for prefix in prefixes:
        proof = [from_base64(line) for line in prefix["consistency"]]
        require(prefix["size"] >= 1 and is_consistent(head_of(prefix), checkpoint.head, proof), "consistency_failed")
    return Excerpt(checkpoint, entries, bodies, [head_of(prefix) for prefix in prefixes])


def erased_records(entries):
    return [tombstone["record"] for tombstone in of_type(entries, "tombstone") if "record" in tombstone]
