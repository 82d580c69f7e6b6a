"""Hashes, base64 and JSON, as strictly as the page spells them."""

import base64
import hashlib
import json
import re
from decimal import Decimal

import rfc8785

from outcome import Fault, require

MAX_COUNT = 2**53 - 1
NOT_JSON = object()


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def from_base64(text):
    """The bytes, or None unless the text is their one spelling."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        return None
    return data if base64.b64encode(data).decode() == text else None


def from_decimal(text):
    """The count, or None unless the text is its one spelling."""
    return int(text) if re.fullmatch("0|[1-9][0-9]{0,15}", text) and int(text) <= MAX_COUNT else None


def to_text(data, code):
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Fault(code) from None


def canonical(value):
    return rfc8785.dumps(value)


def same_json(one, other):
    """Python's own == takes true for 1."""
    return canonical(one) == canonical(other)


def any_number(literal):
    value = float(literal)
    return int(value) if value.is_integer() and abs(value) <= MAX_COUNT else value


def well_spelled_number(literal):
    value = any_number(literal)
    spelling = canonical(value).decode()
    if float(value).is_integer():
        is_variant = literal == spelling + ".0"
    else:
        has_exponent = re.fullmatch(r"-?[1-9](\.[0-9]*[1-9])?e[-+]?[0-9]+", literal)
        is_variant = has_exponent and Decimal(literal) == Decimal(spelling)
    if literal != spelling and not is_variant:
        raise ValueError(literal)
    return value


def refuse_constant(name):
    raise ValueError(name)


def unrepeated(members):
    if len(dict(members)) != len(members):
        raise ValueError("a member is repeated")
    return dict(members)


def peek_json(text):
    """Any JSON at all, to learn what a file claims to be."""
    try:
        return json.loads(text, parse_int=any_number, parse_float=any_number, parse_constant=refuse_constant)
    except (ValueError, RecursionError):
        return NOT_JSON


def strict_json(text, code, number=well_spelled_number):
    try:
        value = json.loads(
            text, object_pairs_hook=unrepeated, parse_int=number, parse_float=number, parse_constant=refuse_constant
        )
        canonical(value)  # Refuses half a surrogate pair, and a number that overflows.
    except (ValueError, RecursionError):
        raise Fault(code) from None
    return value


def depth(value):
    if isinstance(value, dict):
        return depth(list(value.values()))
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


def refuse_later_format(name, family, newest):
    version = re.fullmatch(f"{family}/([1-9][0-9]*)", name)
    require(not version or Decimal(version[1]) <= newest, "format_unsupported")
