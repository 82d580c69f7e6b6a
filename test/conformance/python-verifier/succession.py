"""Following a key through its successions."""

from dataclasses import dataclass
from itertools import pairwise

from anchored_log import Log, log_under
from bodies import key_seal
from checkpoints import has_quorum
from encoding import sha256
from entries import events
from keys import Key
from outcome import require
from statements import Statement, statements_of


@dataclass
class Handover:
    old: Key
    statement: Statement
    is_proven: bool
    good_log: Log  # the good heads, and all that lies under them

    def check_file(self, head):
        is_after = head.size > self.statement.good_heads[0].size or self.good_log.is_off(head)
        require(not is_after, "signed_after_succession")
        require(self.good_log.is_on(head), "not_anchored")

    def check_continued_by(self, log):
        last_good = self.statement.good_heads[0]
        cited = {"origin": self.old.name, "size": last_good.size, "root": last_good.root.hex()}
        require(not log.entries or log.entries[0].get("continues") == cited, "succession_mismatch")


def commitment_to(public):
    return key_seal(sha256(b"memseal-successor/1\n", public))


def mark_of(public):
    return key_seal(sha256(b"memseal-successor-replaced/1\n", public))


def events_that_count(bundles, kept_head, quorum):
    checkpoints = [bundle.checkpoint for bundle in bundles]
    witnessed = [bundle.head for bundle in bundles if quorum and has_quorum(bundle.head, checkpoints, quorum)]
    trusted = [head for head in (kept_head, max(witnessed, default=None)) if head]
    seen = [events(log_under([head], bundles).entries, "successor") for head in trusted]
    longest = max(seen, key=len, default=[])
    seals = [[event["seal"]["key"] for event in each] for each in (longest, *seen)]
    require(all(each == seals[0][: len(each)] for each in seals), "succession_rivals")
    return longest


def proven_succession(statements, successor_events):
    """Steps 1 and 2: from the first commitment, through replacements, to a succession if there is one."""
    seals = [event["seal"]["key"] for event in successor_events]
    seal_after = dict(pairwise([*seals, None]))
    endorsers = {commitment_to(public): public for statement in statements for public in statement.endorsers}
    commitment = seals[0]
    while public := endorsers.pop(commitment, None):
        endorsed = [statement for statement in statements if public in statement.endorsers]
        if mark_of(public) in seals:
            endorsed = [each for each in endorsed if each.next and each.next == seal_after[mark_of(public)]]
            require(endorsed, "succession_refused")
        require(len(endorsed) == 1, "succession_rivals")
        if endorsed[0].new:
            require(endorsed[0].good_heads[0].size > successor_events[0]["seq"], "succession_refused")
            return endorsed[0]
        commitment = endorsed[0].next
    return None


def choose_succession(statements, successor_events):
    """The succession to follow, and whether it is proven."""
    successions = [statement for statement in statements if statement.new]
    if successor_events:
        if proven := proven_succession(statements, successor_events):
            return proven, True
        require(all(succession.has_plain_line for succession in successions), "succession_refused")
    require(len(successions) == 1, "succession_rivals")
    return successions[0], False


def follow(key, folders, witnesses, quorum, kept_head_of):
    """The handovers from this key on, oldest first."""
    words = [word for folder in folders for word in folder.statement_words()]
    line = []
    while any(statement.new for statement in statements_of(key, words)):
        bundles = [bundle for folder in folders for bundle in folder.sound_bundles(key, witnesses)]
        successor_events = events_that_count(bundles, kept_head_of(key), quorum)
        statement, is_proven = choose_succession(statements_of(key, words), successor_events)
        if kept_head := kept_head_of(key):
            is_proven = is_proven and len(log_under([kept_head], bundles).entries) >= kept_head.size
        handover = Handover(key, statement, is_proven, log_under(statement.good_heads, bundles))
        if line:
            line[-1].check_continued_by(handover.good_log)
        line.append(handover)
        key = statement.new
        require(all(key.name != earlier.old.name for earlier in line), "succession_loop")
    return line
