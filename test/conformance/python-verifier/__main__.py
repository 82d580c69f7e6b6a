"""A verifier for memseal, written from docs/formats.md alone. It reads files and folders, and no network.

Reads a JSON list of `{ key, inputs }` on standard input, with paths relative to the working directory,
and prints a list of `{ status, code }`.
"""

import json
import sys

from check import Check
from outcome import Fault


def outcome_of(key, inputs):
    try:
        Check(key, inputs).run()
    except Fault as fault:
        return {"status": fault.status, "code": fault.code}
    return {"status": "verified", "code": None}


json.dump([outcome_of(**case) for case in json.load(sys.stdin)], sys.stdout)
