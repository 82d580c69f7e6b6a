"""Opening the body of a record, an erasure or an event, which are the only ones that a document opens."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from days import day_of
from encoding import any_number, sha256, strict_json, to_text
from outcome import Fault, require
from shapes import TIME
from tree import leaf_hash


def key_seal(key):
    return sha256(b"memseal-key/1\n", key).hex()


def owner_of(entry):
    return entry["id"] if entry["type"] == "record" else entry.get("record", "store")


def open_body(entry, data, key):
    require(leaf_hash(data).hex() == entry["seal"]["body"], "body_edited")
    require(key_seal(key) == entry["seal"]["key"], "body_key_wrong")
    require(len(key) == 32, "body_malformed")
    try:
        plain = AESGCM(key).decrypt(data[:12], data[12:], owner_of(entry).encode())
    except (InvalidTag, ValueError):
        raise Fault("body_malformed") from None
    body = strict_json(to_text(plain, "body_malformed"), "body_malformed", any_number)
    require(len(plain) % 64 == 0 and isinstance(body, dict), "body_malformed")
    require(TIME(body.get("at")) and day_of(body["at"]) == entry["day"], "body_malformed")
    return body
