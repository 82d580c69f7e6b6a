"""One whole check: a key and its inputs, which are those of a test vector."""

from pathlib import Path

from anchored_log import read_log
from attestations import check_source
from checkpoints import check_witnessed_days, has_quorum, read_checkpoint
from decisions import check_texts
from files import check_agreement, read_checkpoint_file, read_file, tidy_text
from folders import Folder
from keys import read_verifier_key, read_witness_key
from outcome import require
from samples import check_sample
from statements import parse, statements_of
from succession import follow


class Check:
    def __init__(self, key_line, inputs):
        self.inputs = inputs
        self.keys = [read_verifier_key(key_line)]  # The trusted key, then its successors.
        self.witnesses = [read_witness_key(line) for line in inputs.get("witness", [])]
        self.quorum = inputs.get("quorum", len({witness.public for witness in self.witnesses}))
        paths = inputs.get("from", [])
        self.folders = [Folder(Path(path)) for path in ([paths] if isinstance(paths, str) else paths)]
        self.since = tidy_text(Path(inputs["since"])) if "since" in inputs else None
        self.line = []

    def run(self):
        """Returns if the evidence is verified, and raises a Fault if not."""
        if self.inputs.get("follow"):
            self.line = follow(self.keys[0], self.folders, self.witnesses, self.quorum, self.kept_head_of)
            self.keys += [handover.statement.new for handover in self.line]
        files = self.read_files()
        if self.folders:
            self.check_anchored(files)
        else:
            self.check_witnesses(files, [], [], [file.excerpt.head for file in files])
        require(all(handover.is_proven for handover in self.line), "succession_unproven")

    def kept_head_of(self, key):
        if self.since and self.since.startswith(key.name + "\n"):
            return read_checkpoint(self.since, key, self.witnesses).head
        return None

    def read_files(self):
        entry = Path(self.inputs["entry"]).read_bytes().removesuffix(b"\n") if "entry" in self.inputs else None
        files = [read_file(Path(path), entry, self.keys, self.witnesses) for path in self.inputs.get("files", [])]
        if "sourceKey" in self.inputs:
            for file in files:
                origins = [key.name for key in self.keys[: self.keys.index(file.key) + 1]]
                check_source(file.document, self.inputs["sourceKey"], origins)
        if texts := {role: Path(self.inputs[role]).read_bytes() for role in ("input", "output") if role in self.inputs}:
            check_texts([file.document for file in files], texts)
        check_agreement(files)
        return files

    def last_keys_folders(self):
        if not self.inputs.get("follow"):
            return self.folders
        origins = {key.name for key in self.keys}
        require(all(folder.origins() & origins for folder in self.folders if folder.origins()), "succession_missing")
        return [folder for folder in self.folders if not folder.origins() & (origins - {self.keys[-1].name})]

    def read_bundles(self, has_files):
        key, folders = self.keys[-1], self.last_keys_folders()
        words = [word for folder in folders for word in folder.statement_words()]
        successions = [statement for statement in statements_of(key, words) if statement.new]
        require(len(successions) <= 1 and not (successions and has_files), "succeeded")
        bundles = [bundle for folder in folders for bundle in folder.bundles(key, self.witnesses)]
        if successions:
            require(max((bundle.head for bundle in bundles), default=None) in successions[0].good_heads, "succeeded")
        else:
            require(all(map(parse, words)), "format_unsupported")
        require(bundles or not self.line, "successor_unseen")
        return bundles

    def check_anchored(self, files):
        bundles = self.read_bundles(bool(files))
        log = read_log(bundles)
        if self.line:
            self.line[-1].check_continued_by(log)
        kept = [read_checkpoint_file(self.since, self.keys, self.witnesses)] if self.since else []
        handovers = {handover.old: handover for handover in self.line}
        for file in files + [file for file in kept if file.key not in handovers]:
            if file.key in handovers:
                handovers[file.key].check_file(file.excerpt.head)
            else:
                file.check_against(log)
        if "sample" in self.inputs:
            head = read_checkpoint(tidy_text(Path(self.inputs["checkpoint"])), self.keys[-1], self.witnesses).head
            documents = [file.document for file in files]
            check_sample(log, head, self.keys[-1], self.inputs["seed"], self.inputs["sample"], documents)
        self.check_witnesses(files + kept, bundles, log.entries, [log.newest])

    def check_witnesses(self, files, bundles, replayed, heads):
        anchors = [bundle.checkpoint for bundle in bundles]
        for file in files:
            is_current = file.key == self.keys[-1]
            check_witnessed_days([file.excerpt.checkpoint, *(anchors if is_current else [])], file.excerpt.entries)
        checkpoints = anchors + [file.excerpt.checkpoint for file in files if file.key == self.keys[-1]]
        check_witnessed_days(checkpoints, replayed)
        require(all(has_quorum(head, checkpoints, self.quorum) for head in heads), "quorum_not_met")
