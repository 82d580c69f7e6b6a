"""Runs against a real server. MEMSEAL_COMMAND is the path of a built memseal.js (default: the one in dist/)."""

import json
import os
import secrets
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from memseal import Client

COMMAND = os.environ.get("MEMSEAL_COMMAND", str(Path(__file__).parents[3] / "dist/memseal.js"))


@pytest.fixture
def server(tmp_path):
    tokens = {role: secrets.token_hex(16) for role in ("owner", "agent")}
    grants = tmp_path / "tokens.json"
    grants.touch(0o600)
    grants.write_text(json.dumps([{"token": token, "role": role} for role, token in tokens.items()]))
    store = ["--db", tmp_path / "memory.db", "--keyring", tmp_path / "memory.db.key", "--pin", tmp_path / "pin"]
    command = ["node", COMMAND, "api", *store, "--port", "0", "--token-file", grants]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield SimpleNamespace(url=url, tokens=tokens, **{role: Client(url, tokens[role]) for role in tokens})
        finally:
            process.terminate()
