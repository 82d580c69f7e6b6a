"""Proofs of one entry."""

import re

from checkpoints import read_checkpoint
from encoding import from_base64, from_decimal
from entries import Entry
from outcome import require
from shapes import BASE64, PROOF_HASH, at_most
from tree import inclusion_root, leaf_hash

PROOF = re.compile(r"c2sp\.org/tlog-proof@v1\n(?:extra (.*)\n)?index (.*)\n((?:.+\n)*)\n((?s:.*))")


def read_proof(text, given_entry, key, witnesses):
    """The checkpoint, and the entry that is proven to lie under it."""
    match = PROOF.fullmatch(text)
    require(match, "proof_malformed")
    extra, index, hashes = match[1], from_decimal(match[2]), match[3].split("\n")[:-1]
    require(index is not None and at_most(64, PROOF_HASH)(hashes), "proof_malformed")
    require(given_entry is not None if extra is None else BASE64(extra), "proof_malformed")
    checkpoint = read_checkpoint(match[4], key, witnesses)

    data = given_entry if extra is None else from_base64(extra)
    require(given_entry in (None, data), "inclusion_failed")
    root = inclusion_root(leaf_hash(data), index, checkpoint.head.size, [from_base64(line) for line in hashes])
    require(root == checkpoint.head.root, "inclusion_failed")
    entry = Entry(data)
    require(entry["seq"] == index, "entry_reordered")
    return checkpoint, entry


def check_proof_against(log, checkpoint, entry):
    require(not log.is_off(checkpoint.head) and not log.contradicts(entry), "fork")
    require(log.is_on(checkpoint.head) or entry["seq"] < len(log.entries), "not_anchored")
