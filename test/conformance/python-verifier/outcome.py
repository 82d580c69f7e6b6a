"""How a check ends when it is not `verified`."""

INPUT = {"key_malformed", "key_weak", "file_unknown"}
UNCHECKED = {
    "format_unsupported", "quorum_not_met", "not_anchored", "anchors_behind", "no_anchor", "bundle_missing",
    "anchors_unlinked", "entries_incomplete", "tile_missing", "succession_unproven", "successor_unseen",
    "succession_missing", "status_unproven", "sample_unchecked", "sample_incomplete", "digest_absent",
}


class Fault(Exception):
    def __init__(self, code):
        super().__init__(code)
        self.code = code
        self.status = "input" if code in INPUT else "unchecked" if code in UNCHECKED else "failed"


def require(rule_holds, code):
    if not rule_holds:
        raise Fault(code)
