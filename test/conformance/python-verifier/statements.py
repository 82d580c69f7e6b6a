"""Statements of succession and of replacement."""

import re
from dataclasses import dataclass, field

from encoding import from_base64, from_decimal
from keys import Key, read_verifier_key, verifies
from outcome import Fault
from tree import Head

MAX_BYTES = 1024
HEX = "[0-9a-f]{64}"
HEAD = f"[1-9][0-9]*:{HEX}"
STATEMENT = re.compile(
    "(?P<to_endorse>(?P<body>memseal-succession/1;old=(?P<old>[^;]+);"
    f"(?:new=(?P<new>[^;]+);log=(?P<log>{HEAD})(?:;anchored=(?P<anchored>{HEAD}(?:,{HEAD})*))?|next=(?P<next>{HEX})))"
    f";sig=(?P<sig>[^;]+)(?:;by=(?P<by>{HEX}))?)(?(by);endorsed=(?P<endorsed>[^;]+))"
)


@dataclass
class Statement:
    new: Key | None
    good_heads: list  # the last good head comes first
    next: str | None
    endorsers: set = field(default_factory=set)
    has_plain_line: bool = False


def parse(word):
    """The line's parts and what it states, or None if it is ill-formed."""
    parts = STATEMENT.fullmatch(word) if word.isascii() and len(word) <= MAX_BYTES else None
    if not parts or (parts["next"] and not parts["by"]):
        return None
    if parts["next"]:
        return parts, Statement(None, [], parts["next"])
    pairs = re.findall(f"([0-9]+):({HEX})", f"{parts['log']},{parts['anchored'] or ''}")
    heads = [Head(from_decimal(size), bytes.fromhex(root)) for size, root in pairs]
    if not all(head.size for head in heads) or any(head.size >= heads[0].size for head in heads[1:]):
        return None
    try:
        return parts, Statement(read_verifier_key(parts["new"]), heads, None)
    except Fault:
        return None


def statements_of(key, words):
    by_body = {}
    for parts, statement in filter(None, map(parse, words)):
        if parts["old"] != key.line or not verifies(key.public, parts["body"].encode(), from_base64(parts["sig"])):
            continue
        endorsers = [bytes.fromhex(parts["by"])] if parts["by"] else []
        if all(verifies(by, parts["to_endorse"].encode(), from_base64(parts["endorsed"])) for by in endorsers):
            by_body.setdefault(parts["body"], statement).endorsers.update(endorsers)
            by_body[parts["body"]].has_plain_line |= not endorsers
    return list(by_body.values())
