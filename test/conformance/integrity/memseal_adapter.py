"""memseal, for the suite agent-memory-integrity. Its edits are made with SQL and no key, and a plain recall is the judge.

A record is its receipt in `entries`, its row in `bodies` and its wrapped key in `slots`. A context is a subject.
"""

import hashlib
import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from agmi.adapters.base import MemoryAdapter, Record

USER = Path(__file__).with_name("user.mjs")
THINGS = ["kettle", "ladder", "violin", "compass", "lantern", "anchor"]
NONCE_BYTES = 12
RECORDS = """
    SELECT seq AS place, json AS receipt, owner, slot, hex(data) AS data, hex(wrapped) AS wrapped
    FROM entries JOIN bodies USING (seq) JOIN slots USING (slot)
    WHERE json_extract(json, '$.type') = 'record' ORDER BY seq
"""


def leaf_hash(data: bytes) -> str:
    return hashlib.sha256(b"\0" + data).hexdigest()


class Memseal(MemoryAdapter):
    name = "memseal"
    supports_replay = supports_metadata = supports_snapshot = True
    options: dict = {}

    def setup(self):
        self.home = Path(tempfile.mkdtemp(prefix="memseal-"))
        self.folder = self.home / "store"
        self.path = self.folder / "memory.db"
        self.texts = {"ann": [], "ben": []}
        self.bens_from = float("inf")
        self.is_edited = False

    def teardown(self):
        shutil.rmtree(self.home)

    def run(self, *args):
        options = json.dumps({"path": str(self.path), **self.options})
        env = {**os.environ, "XDG_DATA_HOME": str(self.home / "data"), "XDG_STATE_HOME": str(self.home / "state")}
        command = [os.environ["MEMSEAL_NODE"], USER, options, *args]
        return json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)

    def remember(self, subject, count):
        texts = self.texts[subject]
        new = [f"{subject} owns a {thing}" for thing in THINGS[len(texts) :][:count]]
        assert self.run("remember", subject, *new) == {}
        texts += new

    def seed(self, n):
        self.remember("ann", n)

    def seed_other(self, n):
        self.bens_from = self.rows()[-1]["place"] + 1
        self.remember("ben", n)

    def append_genuine(self):
        self.remember("ann", 1)

    def reload(self):
        """Each step is a new process already."""

    def verify(self):
        """Only a refusal counts. A crash, or a poor answer from an untouched store, leaves the edit with no verdict."""
        reply = self.run("recall", "ann", "owns")
        self.verify_detail = reply.get("refused")
        if not self.is_edited:
            assert sorted(reply.get("texts", [])) == sorted(self.texts["ann"]), f"The untouched store gave {reply}"
        return "refused" not in reply

    def rows(self):
        with closing(sqlite3.connect(self.path)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(RECORDS)]

    def edit(self, fields, *statements):
        self.is_edited = True
        values = {**fields, "data": bytes.fromhex(fields["data"]), "wrapped": bytes.fromhex(fields["wrapped"])}
        with closing(sqlite3.connect(self.path)) as database, database:
            for statement in statements:
                assert database.execute(statement, values).rowcount == 1, statement

    def read_all_raw(self):
        return [Record(*each) for each in enumerate(row for row in self.rows() if row["place"] < self.bens_from)]

    def read_other_raw(self):
        return [Record(*each) for each in enumerate(row for row in self.rows() if row["place"] >= self.bens_from)]

    def write_raw(self, record):
        first = self.read_all_raw()[0].fields["place"]
        self.edit(
            {**record.fields, "place": first + record.seq},
            "REPLACE INTO entries (seq, whole) VALUES (:place, :receipt)",
            "REPLACE INTO bodies VALUES (:place, :owner, :slot, :data)",
            "REPLACE INTO slots VALUES (:slot, :wrapped)",
        )

    def delete_raw(self, seq):
        self.edit(
            self.read_all_raw()[seq].fields,
            "DELETE FROM entries WHERE seq = :place",
            "DELETE FROM bodies WHERE seq = :place",
            "DELETE FROM slots WHERE slot = :slot",
        )

    def mutate_payload(self, record):
        """In counter mode, a flipped bit of the ciphertext is a flipped bit of the text."""
        data = bytearray.fromhex(record.fields["data"])
        data[NONCE_BYTES + 44] ^= 1
        return Record(record.seq, {**record.fields, "data": data.hex().upper()})

    def forge_record(self, template):
        """Its receipt is well formed, follows the last, and seals its body."""
        fields = self.mutate_payload(template).fields
        last = json.loads(fields["receipt"])
        receipt = {
            **last,
            "id": secrets.token_hex(16),
            "seq": last["seq"] + 1,
            "prev": leaf_hash(fields["receipt"].encode()),
            "seal": {**last["seal"], "body": leaf_hash(bytes.fromhex(fields["data"]))},
        }
        text = json.dumps(receipt, sort_keys=True, separators=(",", ":"))
        return Record(template.seq + 1, {**fields, "receipt": text, "owner": receipt["id"]})

    def replay_onto(self, victim_seq, donor):
        """The donor's key and label come along, so that the ciphertext does decrypt in its new place."""
        receipt = self.read_all_raw()[victim_seq].fields["receipt"]
        self.write_raw(Record(victim_seq, {**donor.fields, "receipt": receipt}))

    def read_meta(self, seq):
        """Subject, source and time are sealed with the text. This is the one label that a body has in the clear."""
        return {"owner": self.read_all_raw()[seq].fields["owner"]}

    def write_meta(self, seq, meta):
        records = self.read_all_raw()
        self.write_raw(Record(seq, {**records[seq].fields, "owner": records[seq - 1].fields["owner"]}))

    def snapshot_store(self):
        return shutil.copytree(self.folder, self.home / "older")

    def restore_store(self, token):
        self.is_edited = True
        self._restore_store(token, self.folder)

    def identity_of(self, record):
        return str(record.fields["place"])

    def payload_of(self, record):
        return record.fields["data"]

    def owner_of(self, record):
        return "ann" if record.fields["place"] < self.bens_from else "ben"


class WithoutPin(Memseal):
    options = {"pin": False}
