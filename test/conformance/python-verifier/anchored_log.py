"""The log that a set of bundles gives."""

from dataclasses import dataclass

from encoding import from_base64
from entries import NO_PREV, replay
from outcome import require
from tree import consistency_roots, hash_to, is_consistent, leaf_hash


@dataclass
class Log:
    heads: set  # of the anchors
    entries: list  # those that count as replayed

    @property
    def newest(self):
        return max(self.heads)

    def is_on(self, head):
        return head in self.heads or hash_to(self.entries, head)

    def is_off(self, head):
        is_root_known = head.size <= len(self.entries) or any(head.size == anchor.size for anchor in self.heads)
        return is_root_known and not self.is_on(head)

    def contradicts(self, entry):
        return entry["seq"] < len(self.entries) and self.entries[entry["seq"]].leaf != entry.leaf

    def require_on(self, head):
        require(not self.is_off(head), "fork")
        require(head.size <= self.newest.size, "anchors_behind")
        require(self.is_on(head), "not_anchored")


def chain_to(head, bundles):
    """The published entries that hash to this head, found by following `prev` back; or none."""
    by_leaf = {entry.leaf.hex(): entry for bundle in bundles for entry in bundle.entries}
    for last in (entry for entry in by_leaf.values() if entry["seq"] == head.size - 1):
        chain = [last]
        while chain[-1]["prev"] in by_leaf:
            chain.append(by_leaf[chain[-1]["prev"]])
        if hash_to(chain[::-1], head):
            return chain[::-1]
    return []


def log_under(tops, bundles):
    """These heads with the anchors that proofs or entries tie to them, and the entries under those."""
    anchors = {bundle.head for bundle in bundles}
    log, waiting = Log(set(), []), set(tops)
    while waiting:
        head = max(waiting)
        log.heads.add(head)
        if head.size > len(log.entries):
            log.entries = chain_to(head, bundles) or log.entries
        for anchor in anchors:
            proofs = [b.consistency for b in bundles if b.head == head and b.previous_size == anchor.size]
            if any(is_consistent(anchor, head, proof) for proof in proofs) or hash_to(log.entries, anchor):
                waiting.add(anchor)
        waiting -= log.heads
    return log


def join_entries(bundles):
    entries = []
    for bundle in sorted(bundles, key=lambda bundle: bundle.first):
        if bundle.first <= len(entries):
            entries += bundle.entries[len(entries) - bundle.first :]
    return entries


def check_roots(bundles, entries, signed_size):
    heads = {bundle.head.size: bundle.head for bundle in bundles}
    require(all(heads[bundle.head.size] == bundle.head for bundle in bundles), "fork")
    require(all(hash_to(entries, head) for head in heads.values() if head.size <= signed_size), "fork")
    for bundle in bundles:
        if older := heads.get(bundle.previous_size):
            old_root, new_root = consistency_roots(older, bundle.head.size, bundle.consistency)
            require(new_root == bundle.head.root, "consistency_failed")
            require(old_root == older.root, "fork")


def check_entries(bundle, entries, signed_size):
    is_signed = hash_to(entries[: bundle.first] + bundle.entries, bundle.head)
    for entry in bundle.entries:
        is_signed_twice = is_signed and entry["seq"] < signed_size
        require(entry.leaf == entries[entry["seq"]].leaf, "fork" if is_signed_twice else "entry_edited")
    require(is_signed or bundle.end < bundle.head.size, "entry_edited")
    prev = entries[bundle.first - 1].leaf.hex() if bundle.first else NO_PREV
    require(bundle.entries[0]["prev"] == prev, "entry_edited")


def check_bodies(bundle, by_id):
    last_seq = -1
    for body in bundle.records:
        entry = by_id.get(body["id"])
        require(entry and entry["seq"] > last_seq, "body_unexpected")
        require(leaf_hash(from_base64(body["data"])).hex() == entry.get("seal", {}).get("body"), "body_edited")
        require(body["created_at"] == entry["day"], "body_misdated")
        last_seq = entry["seq"]


def read_log(bundles):
    require(bundles, "no_anchor")
    heads = {bundle.head for bundle in bundles}
    entries = join_entries(bundles)
    by_id = {entry["id"]: entry for entry in entries}
    signed_size = max((head.size for head in heads if hash_to(entries, head)), default=0)

    def is_waiting(bundle):
        lacks_entries = any(body["id"] not in by_id for body in bundle.records) and len(entries) < bundle.head.size
        return bundle.first > len(entries) or lacks_entries

    check_roots(bundles, entries, signed_size)
    for bundle in bundles:
        if bundle.entries and bundle.first <= len(entries):
            check_entries(bundle, entries, signed_size)
    replay(entries)
    for bundle in bundles:
        if not is_waiting(bundle):
            check_bodies(bundle, by_id)

    log = log_under([max(heads)], bundles)
    grown_to = {bundle.head.size for bundle in bundles if bundle.previous_size < bundle.head.size}
    for bundle in bundles:
        require(bundle.previous_size <= len(log.entries) or bundle.previous_size in grown_to, "bundle_missing")
        require(not is_waiting(bundle), "bundle_missing")
    require(log.heads == heads, "anchors_unlinked")
    require(len(log.entries) == len(entries), "entries_incomplete")
    return log
