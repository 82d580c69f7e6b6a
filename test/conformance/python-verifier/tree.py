"""The tree of RFC 6962, and its proofs."""

from typing import NamedTuple

from encoding import sha256


class Head(NamedTuple):
    size: int
    root: bytes


def leaf_hash(data):
    return sha256(b"\x00", data)


def node_hash(left, right):
    return sha256(b"\x01", left, right)


def left_size(size):
    return 1 << ((size - 1).bit_length() - 1)


def root_of(leaves):
    if len(leaves) <= 1:
        return leaves[0] if leaves else sha256()
    split = left_size(len(leaves))
    return node_hash(root_of(leaves[:split]), root_of(leaves[split:]))


def hash_to(entries, head):
    """Whether the entries, which start at 0, give this root at its size."""
    return head.size <= len(entries) and root_of([entry.leaf for entry in entries[: head.size]]) == head.root


def inclusion_root(leaf, index, size, proof):
    """The root that the proof leads to, or None if it has the wrong length."""
    if index >= size or (size == 1) != (not proof):
        return None
    if size == 1:
        return leaf
    split = left_size(size)
    if index < split:
        left = inclusion_root(leaf, index, split, proof[:-1])
        return left and node_hash(left, proof[-1])
    right = inclusion_root(leaf, index - split, size - split, proof[:-1])
    return right and node_hash(proof[-1], right)


def consistency_roots(older, size, proof):
    """The older and newer roots by RFC 9162, 2.1.4.2, or two Nones if the proof has the wrong length."""
    if older.size == size and not proof:
        return older.root, older.root
    if not (0 < older.size < size and proof):
        return None, None
    path = [older.root, *proof] if older.size.bit_count() == 1 else proof
    old_node, new_node = older.size - 1, size - 1
    while old_node & 1:
        old_node, new_node = old_node >> 1, new_node >> 1
    old_root = new_root = path[0]
    for sibling in path[1:]:
        if new_node == 0:
            return None, None
        if old_node & 1 or old_node == new_node:
            old_root, new_root = node_hash(sibling, old_root), node_hash(sibling, new_root)
            while old_node and not old_node & 1:
                old_node, new_node = old_node >> 1, new_node >> 1
        else:
            new_root = node_hash(new_root, sibling)
        old_node, new_node = old_node >> 1, new_node >> 1
    return (old_root, new_root) if new_node == 0 else (None, None)


def is_consistent(older, newer, proof):
    return consistency_roots(older, newer.size, proof) == (older.root, newer.root)


def excerpt_root(leaves, size, proof):
    """The root from the leaves shown, by position, or None unless every leaf and hash is used."""
    hashes = iter(proof)

    def subtree(start, end):
        if not any(start <= position < end for position in leaves):
            return next(hashes, None)
        if end - start == 1:
            return leaves[start]
        split = start + left_size(end - start)
        left, right = subtree(start, split), subtree(split, end)
        return left and right and node_hash(left, right)

    root = subtree(0, size)
    return root if next(hashes, None) is None and all(position < size for position in leaves) else None
