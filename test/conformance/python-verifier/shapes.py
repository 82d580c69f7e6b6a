"""The page's TypeScript notation. A shape is a predicate, a dict of members, a list of one shape, or a literal."""

import re
from datetime import datetime

from encoding import MAX_COUNT, from_base64


def fits(value, shape):
    if callable(shape):
        return bool(shape(value))
    if isinstance(shape, list):
        return isinstance(value, list) and all(fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        members = {name.removesuffix("?"): member for name, member in shape.items()}
        required = {name for name in shape if not name.endswith("?")}
        has_members = isinstance(value, dict) and required <= value.keys() <= members.keys()
        return has_members and all(fits(item, members[name]) for name, item in value.items())
    return type(value) is type(shape) and value == shape


def either(*shapes):
    return lambda value: any(fits(value, shape) for shape in shapes)


def nullable(shape):
    return either(None, shape)


def at_most(length, shape):
    return lambda value: fits(value, [shape]) and len(value) <= length


def matching(pattern):
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def on_the_calendar(pattern):
    def exists(value):
        try:
            return matching(pattern)(value) and datetime.fromisoformat(value.removesuffix("Z"))
        except ValueError:
            return False

    return exists


def base64_of(length):
    return lambda value: BASE64(value) and len(from_base64(value)) == length


ANY = lambda value: True
STRING = lambda value: isinstance(value, str)
OBJECT = lambda value: isinstance(value, dict)
COUNT = lambda value: type(value) is int and 0 <= value <= MAX_COUNT
BASE64 = lambda value: isinstance(value, str) and from_base64(value) is not None
BOOLEAN = either(True, False)
ID = matching("[0-9a-f]{32}")
HASH = matching("[0-9a-f]{64}")
PROOF_HASH = base64_of(32)
DAY = on_the_calendar("[0-9]{4}-[0-9]{2}-[0-9]{2}")
TIME = on_the_calendar(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z")
STATUS = either("active", "superseded", "invalidated", "archived", "held", "rejected")
REQUEST_TYPE = either("erasure", "access", "correction", "restriction")
