"""Entries, and the rules of the log."""

from encoding import any_number, canonical, peek_json, strict_json, to_text
from outcome import require
from shapes import COUNT, DAY, HASH, ID, STATUS, STRING, at_most, either, fits, matching
from tree import leaf_hash

MAX_BYTES = 65_535
NO_PREV = "0" * 64

WORD = matching("[a-z_]{1,32}")
IDS = at_most(1000, ID)
COMMON = {"v": 1, "seq": COUNT, "prev": HASH, "day": DAY, "erased": COUNT, "id": ID}
SEALED = {**COMMON, "seal": {"body": HASH, "key": HASH}}
LINKS = {"derived_from?": IDS, "supersedes?": ID, "policy?": WORD}
ENTRY = either(
    {**COMMON, "type": "genesis", "continues?": {"origin": STRING, "size": COUNT, "root": HASH}},
    {**SEALED, "type": "record", "status": STATUS, **LINKS},
    {**SEALED, "type": "change", "record": ID, "action": WORD, "status?": STATUS, **LINKS},
    {**SEALED, "type": "party"},
    {**SEALED, "type": "event", "action": WORD},
    {**SEALED, "type": "erasure"},
    {**COMMON, "type": "tombstone", "erasure": ID, "record": ID},
    {**COMMON, "type": "tombstone", "erasure": ID, "party": ID, "entries": IDS},
)


class Entry(dict):
    """An entry's fields, with the leaf hash of its stored bytes."""

    def __init__(self, data):
        text = to_text(data, "entry_malformed")
        claimed = peek_json(text)
        version = claimed.get("v") if isinstance(claimed, dict) else None
        require(not (COUNT(version) and version > 1), "format_unsupported")
        fields = strict_json(text, "entry_malformed", any_number)
        require(len(data) <= MAX_BYTES and fits(fields, ENTRY) and canonical(fields) == data, "entry_malformed")
        super().__init__(fields)
        self.leaf = leaf_hash(data)


def of_type(entries, entry_type):
    return [entry for entry in entries if entry["type"] == entry_type]


def events(entries, action):
    return [entry for entry in of_type(entries, "event") if entry["action"] == action]


def named(entry, *fields):
    """The ids in these fields, whether a field has one or a list."""
    values = [entry[field] for field in fields if field in entry]
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def replay(entries):
    type_of, erased, tombstones, day = {}, set(), 0, ""
    for entry in entries:
        tombstones += entry["type"] == "tombstone"
        require((entry["type"] == "genesis") == (entry["seq"] == 0), "genesis_misplaced")
        require(entry["day"] >= day, "day_decreased")
        require(entry["erased"] == tombstones, "erased_miscounted")
        require(entry["id"] not in type_of, "id_repeated")
        links = {
            "record": named(entry, "record", "supersedes", "derived_from"),
            "erasure": named(entry, "erasure"),
            "party": named(entry, "entries"),
        }
        require(all(type_of.get(link) == kind for kind, ids in links.items() for link in ids), "link_dangling")
        require(erased.isdisjoint(named(entry, "record", "entries")), "used_after_erasure")
        if entry["type"] == "tombstone":
            erased.update(named(entry, "record", "entries"))
        type_of[entry["id"]], day = entry["type"], entry["day"]
