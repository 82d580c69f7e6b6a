"""The API's inputs and results. Results are plain dicts, with times in ISO 8601."""

from datetime import date
from typing import Any, Literal, NotRequired, Required, TypedDict

Time = str | date
"""A `datetime` needs a time zone."""

Origin = Literal["user", "agent", "external"]
Status = Literal["active", "superseded", "invalidated", "archived", "held", "rejected"]


class RememberOptions(TypedDict, total=False):
    kind: str
    subject: str
    source: str
    scope: str
    session: str
    collection: str
    key: str
    object: str
    reaffirm: bool
    capability: str
    origin: Origin
    private: bool
    derived_from: list[str]
    derived: bool
    tags: list[str]
    meta: dict[str, Any]
    importance: float
    valid_from: Time
    attestation: dict[str, Any]


class NewRecord(RememberOptions):
    text: str


class CorrectOptions(TypedDict, total=False):
    object: str
    source: str
    reason: str
    capability: str


class _SearchOptions(TypedDict, total=False):
    limit: int
    subject: str
    scope: str
    scopes: list[str]
    all_scopes: bool
    collection: str
    as_of: Time
    known_at: Time
    where: dict[str, Any]
    prefer: list[dict[str, Any]]
    prefer_cap: float
    near: dict[str, Any]
    tie_recent: float
    compact: bool
    min_relevance: float
    name_gate: bool
    fuzzy: bool
    weights: dict[str, float]
    influence_only: bool
    gate: dict[str, Any]


class RecallOptions(_SearchOptions, total=False):
    explain: bool


class ContextOptions(_SearchOptions, total=False):
    tokens: int
    bytes: int
    expand: bool


class ListOptions(TypedDict, total=False):
    subject: str
    source: str
    scope: str
    session: str
    collection: str
    key: str
    kind: str
    status: Status
    parent: str
    as_of: Time
    known_at: Time
    newest_first: bool
    limit: int


class ErasureOptions(TypedDict, total=False):
    request_id: str
    ground: str
    received_at: Time
    dry_run: bool


class SubjectErasureOptions(ErasureOptions, total=False):
    with_sourced: bool
    scope: str


class MemoryRecord(TypedDict, total=False):
    id: Required[str]
    text: Required[str]
    status: Required[Status]
    kind: Required[str]
    scope: Required[str]
    origin: Required[Origin]
    confidence: Required[float]
    importance: Required[float]
    tags: Required[list[str]]
    meta: Required[dict[str, Any]]
    derived_from: Required[list[str]]
    recorded_at: Required[str]
    last_confirmed_at: Required[str]
    valid_from: Required[str]
    valid_to: str
    last_seen_at: str
    subject: str
    source: str
    session: str
    agent: str
    private: bool
    collection: str
    key: str
    object: str
    attestation: dict[str, Any]
    orphan: bool
    policy: str
    supersedes: str
    superseded_by: str
    invalidated_by: str
    reason: str
    held_for: list[str]


class Hit(MemoryRecord):
    score: float
    relevance: float
    warrant: NotRequired[str]
    conflicts_with: NotRequired[list[str]]
    replaced: NotRequired[bool]
    replaced_by: NotRequired[str]
    compacted: NotRequired[bool]
    explain: NotRequired[dict[str, Any]]


class WriteResult(TypedDict):
    id: str
    outcome: Literal["created", "replaced", "backfilled", "retired", "duplicate", "held", "archived"]
    invalidated: list[str]
    redacted: list[str]
    policy: NotRequired[str]
    supersedes: NotRequired[str]
    held_for: NotRequired[list[str]]
    sent_to_review: NotRequired[list[str]]


class PackedContext(TypedDict):
    text: str
    citations: list[dict[str, Any]]
    conflicts: list[list[str]]
    omitted: list[dict[str, str]]
    abstained: bool
    used: dict[str, int]
    warnings: list[str]
    reason: NotRequired[str]


class ForgetResult(TypedDict):
    erased: list[str]
    derived: list[str]
    parties: int
    purged: bool
    matched: bool
    dry_run: bool
    erasure: NotRequired[str]
    request_id: NotRequired[str]
    not_found: NotRequired[list[str]]
    versions: NotRequired[list[str]]
    sourced: NotRequired[list[str]]
    mentions: NotRequired[list[str]]
    mentioned_with: NotRequired[list[dict[str, str]]]
    names_kept: NotRequired[list[dict[str, str]]]
    look_alikes: NotRequired[list[dict[str, str]]]
    left_elsewhere: NotRequired[bool]
    key_part_stale: NotRequired[bool]
    published: NotRequired[list[dict[str, Any]]]


class Verification(TypedDict):
    ok: bool
    problems: list[dict[str, Any]]
    entries: int
    erased: int
    purge_pending: bool


class Caller(TypedDict):
    role: Literal["owner", "agent", "auditor"]
    operations: list[str]
    scope: NotRequired[str]
    agent: NotRequired[str]
