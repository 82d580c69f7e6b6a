"""Verifier keys, witnesses' keys and signatures. The curve is libsodium's."""

import re
from dataclasses import dataclass

import base58
from nacl.bindings import crypto_core_ed25519_is_valid_point
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from encoding import from_base64, sha256
from outcome import require

LOG_TYPE = b"\x01"
WITNESS_TYPE = b"\x04"


@dataclass(frozen=True)
class Key:
    line: str
    name: str
    id: bytes
    public: bytes


def is_admissible(point):
    """Canonically encoded, not of small order, and torsion-free."""
    return len(point) == 32 and crypto_core_ed25519_is_valid_point(point)


def verifies(public, message, signature):
    if signature is None or len(signature) != 64 or not is_admissible(public) or not is_admissible(signature[:32]):
        return False
    try:
        VerifyKey(public).verify(message, signature)
    except BadSignatureError:
        return False
    return True


def key_id(name, key_type, public):
    return sha256(name.encode(), b"\n", key_type, public)[:4]


def split_key(line, types):
    match = re.fullmatch(r"([^+\s]+)\+([0-9a-f]{8})\+(.+)", line)
    require(match, "key_malformed")
    name, stated_id, data = match[1], match[2], from_base64(match[3])
    require(data and len(data) == 33 and data[:1] in types, "key_malformed")
    require(key_id(name, data[:1], data[1:]).hex() == stated_id, "key_malformed")
    return name, data[1:]


def read_verifier_key(line):
    origin, public = split_key(line, [LOG_TYPE])
    address = re.fullmatch("memseal/([1-9A-HJ-NP-Za-km-z]+)", origin)
    anchor_key = base58.b58decode(address[1]) if address else b""
    require(len(anchor_key) == 32, "key_malformed")
    require(is_admissible(public) and is_admissible(anchor_key), "key_weak")
    return Key(line, origin, key_id(origin, LOG_TYPE, public), public)


def read_witness_key(line):
    name, public = split_key(line, [LOG_TYPE, WITNESS_TYPE])
    require(is_admissible(public), "key_weak")
    return Key(line, name, key_id(name, WITNESS_TYPE, public), public)
