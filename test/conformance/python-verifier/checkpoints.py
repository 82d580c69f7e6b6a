"""Signed checkpoints, and witnesses' cosignatures on them."""

from dataclasses import dataclass

import regex

from days import begins_within_a_day_after
from encoding import from_base64, from_decimal
from keys import is_admissible, verifies
from outcome import require
from shapes import PROOF_HASH
from tree import Head

YEAR_10000 = 253_402_300_800
WITNESS_NAME = regex.compile(r"(?!memseal/)[\p{L}0-9][\p{L}\p{M}0-9_.:/@~%-]{0,99}")
IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


@dataclass
class Checkpoint:
    head: Head
    cosigned: list  # of (a named witness's public key, its time)


def split_note(note):
    """The signed text, and each line's name, key id and remaining bytes."""
    require(note.endswith("\n") and not regex.search(r"[\x00-\x09\x0b-\x1f]", note), "checkpoint_malformed")
    text, blank_line, block = note.rpartition("\n\n")
    matches = [regex.fullmatch(r"— ([^\s+]+) (\S+)", line) for line in block.split("\n")[:-1]]
    require(blank_line and 1 <= len(matches) <= 100 and all(matches), "checkpoint_malformed")
    lines = [(match[1], from_base64(match[2])) for match in matches]
    require(all(data and len(data) >= 5 for _, data in lines), "checkpoint_malformed")
    return text + "\n", [(name, data[:4], data[4:]) for name, data in lines]


def has_cosignature_form(name, data):
    is_named_well = WITNESS_NAME.fullmatch(name) and not IGNORABLE.search(name)
    return is_named_well and len(data) == 72 and time_of(data) < YEAR_10000 and is_admissible(data[8:40])


def time_of(cosignature):
    return int.from_bytes(cosignature[:8], "big")


def read_checkpoint(note, key, witnesses):
    text, lines = split_note(note)

    def lines_of(signer):
        return [data for name, key_id, data in lines if (name, key_id) == (signer.name, signer.id)]

    require(lines_of(key), "wrong_key")
    require(all(verifies(key.public, text.encode(), data) for data in lines_of(key)), "signature_invalid")
    require(text.count("\n") == 3, "checkpoint_malformed")
    origin, size, root, _ = text.split("\n")
    require(from_decimal(size) is not None and PROOF_HASH(root), "checkpoint_malformed")
    require(origin == key.name, "wrong_origin")

    known = {(signer.name, signer.id) for signer in [key, *witnesses]}
    for name, key_id, data in lines:
        require((name, key_id) in known or has_cosignature_form(name, data), "line_unsigned")
    cosigned = []
    for witness in witnesses:
        for data in lines_of(witness):
            message = f"cosignature/v1\ntime {time_of(data)}\n{text}".encode()
            require(verifies(witness.public, message, data[8:]), "cosignature_invalid")
            cosigned.append((witness.public, time_of(data)))
    return Checkpoint(Head(int(size), from_base64(root)), cosigned)


def check_witnessed_days(checkpoints, entries):
    for checkpoint in checkpoints:
        covered = [entry for entry in entries if entry["seq"] < checkpoint.head.size]
        for _, time in checkpoint.cosigned:
            require(all(begins_within_a_day_after(entry["day"], time) for entry in covered), "dated_after_anchor")


def has_quorum(head, checkpoints, quorum):
    copies = [checkpoint for checkpoint in checkpoints if checkpoint.head == head]
    return len({witness for copy in copies for witness, _ in copy.cosigned}) >= quorum
