"""What the adapters share: one user's memory, as a model may use it."""

import json
import unicodedata

from .client import Client, MemsealError
from .turns import log_search
from .types import Hit, WriteResult

MAX_QUERY_LENGTH = 10_000


def require_agent(client: Client) -> str:
    """Gives the scope that the client writes in. An owner's token would take a model past review."""
    caller = client.caller()
    if caller["role"] != "agent":
        raise MemsealError("agent_token_needed", "Give the adapter an agent's token: memseal api --role agent.")
    return caller.get("scope", "global")


def search(client: Client, user: str, query: str, limit: int, decisions: bool) -> tuple[str, list[Hit]]:
    """The hits as a fenced text, and as data."""
    fenced = client.fenced("recall", query=query[:MAX_QUERY_LENGTH], subject=user, limit=limit)
    hits = json.loads(fenced.split("\n")[2])
    log_search(client, decisions, user, [hit["id"] for hit in hits])
    return fenced, hits


def correct(client: Client, user: str, id: str, text: str) -> WriteResult:
    record = client.get(id)
    if record is None or "collection" in record or not _is_about(record.get("subject"), user):
        raise MemsealError("record_not_found", "This user has no record with that id.", 404)
    return client.correct(id, text)


def _is_about(subject: str | None, user: str) -> bool:
    # The server keeps names in NFC.
    return subject == unicodedata.normalize("NFC", user)
