"""A `Memory` for AutoGen. Install it with the `autogen` extra."""

import json
from asyncio import to_thread
from typing import Any

from autogen_core import CancellationToken
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import SystemMessage, UserMessage

from . import _guest
from .client import Client, MemsealError
from .types import Hit


def _text_of(content: str | MemoryContent) -> str:
    value = content if isinstance(content, str) else content.content
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return value
    raise MemsealError("invalid_input", "memseal keeps text and JSON, not images or bytes.")


def _results(hits: list[Hit]) -> MemoryQueryResult:
    return MemoryQueryResult(
        results=[
            MemoryContent(
                content=hit["text"],
                mime_type=MemoryMimeType.TEXT,
                metadata={**hit["meta"], "id": hit["id"], "score": hit["score"]},
            )
            for hit in hits
        ]
    )


class MemsealMemory(Memory):
    """One user's memory. `client` has an agent's token; `owner` is needed by `clear` alone.

    `name` tells it from other memories of the same AutoGen agent. With `decisions`, each search is logged as a
    decision, also outside a `Turn`.
    """

    def __init__(
        self,
        client: Client,
        user: str,
        *,
        limit: int = 5,
        owner: Client | None = None,
        name: str = "memseal",
        decisions: bool = False,
    ) -> None:
        self._scope = _guest.require_agent(client)
        self._client, self._user, self._limit, self._owner = client, user, limit, owner
        self._decisions = decisions
        self._heading = f"From long-term memory ({name}):\n"

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        """Adds what bears on the last user's message, and takes out what earlier turns added."""
        # A context keeps its messages, so a record would otherwise be sent again after it was corrected or erased.
        state = await model_context.save_state()
        kept = [
            message
            for message in state["messages"]
            if not (message["type"] == "SystemMessage" and message["content"].startswith(self._heading))
        ]
        await model_context.load_state({**state, "messages": kept})

        asked = [message.content for message in await model_context.get_messages() if isinstance(message, UserMessage)]
        parts = asked[-1] if asked else ""
        query = parts if isinstance(parts, str) else "\n".join(part for part in parts if isinstance(part, str))
        fenced, hits = await to_thread(_guest.search, self._client, self._user, query, self._limit, self._decisions)
        if hits:
            await model_context.add_message(SystemMessage(content=self._heading + fenced))
        return UpdateContextResult(memories=_results(hits))

    async def query(
        self, query: str | MemoryContent, cancellation_token: CancellationToken | None = None, **kwargs: Any
    ) -> MemoryQueryResult:
        """The results are for a program, and are not fenced."""
        limit = kwargs.get("limit", self._limit)
        _, hits = await to_thread(_guest.search, self._client, self._user, _text_of(query), limit, self._decisions)
        return _results(hits)

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        """Writes as the agent, so the record may wait for review."""
        await to_thread(self._client.remember, _text_of(content), subject=self._user, meta=content.metadata or {})

    async def clear(self) -> None:
        """Erases the user, in this memory's scope."""
        if self._owner is None:
            raise MemsealError("owner_only", "Only the owner can erase. Pass owner=Client(...) with the owner's token.")
        await to_thread(self._owner.forget_subject, self._user, scope=self._scope)

    async def close(self) -> None:
        """There is no connection to close."""
