"""A toolset for Pydantic AI. Install it with the `pydantic-ai` extra."""

import json
from collections.abc import Callable
from typing import TypeVar

from pydantic_ai import FunctionToolset, ModelRetry, RunContext

from . import _guest
from .client import Client, MemsealError
from .types import WriteResult

Deps = TypeVar("Deps")

_OUTCOMES = {
    "held": "It waits for the owner's approval, and cannot be found until then. Do not write it again.",
    "retired": "It restates something that was corrected, so it does not count.",
}
_MENDABLE = ("invalid_input", "record_not_found", "not_correctable")


def _receipt(write: Callable[[], WriteResult]) -> str:
    try:
        result = write()
    except MemsealError as error:
        if error.code in _MENDABLE:
            raise ModelRetry(str(error)) from error
        raise
    outcome = result["outcome"]
    note = {"message": _OUTCOMES[outcome]} if outcome in _OUTCOMES else {}
    return json.dumps({"id": result["id"], "outcome": outcome, **note})


def memory_toolset(
    client: Client,
    user: str | Callable[[RunContext[Deps]], str],
    *,
    limit: int = 10,
    read_only: bool = False,
    decisions: bool = False,
) -> FunctionToolset[Deps]:
    """Tools over one user's memory. `client` has an agent's token. `user` is a name, or reads one from a run.

    With `decisions`, each search is logged as a decision, also outside a `Turn`.
    """
    _guest.require_agent(client)

    def user_of(ctx: RunContext[Deps]) -> str:
        name = user(ctx) if callable(user) else user
        if not isinstance(name, str) or not name.strip():
            raise MemsealError("invalid_input", "user: must be a string that is not empty.")
        return name

    def memory_search(ctx: RunContext[Deps], query: str) -> str:
        """Search what is remembered about this user, before answering anything that may depend on earlier conversations.

        Args:
            query: What to look for, in plain words
        """
        return _guest.search(client, user_of(ctx), query, limit, decisions)[0]

    def memory_write(ctx: RunContext[Deps], content: str, external: bool) -> str:
        """Remember one self-contained statement about this user for later conversations. Some writes wait for approval.

        Args:
            content: What to remember
            external: True if it came from a web page, a mail or a file, and not from the user
        """
        subject = user_of(ctx)
        return _receipt(lambda: client.remember(content, subject=subject, origin="external" if external else "agent"))

    def memory_correct(ctx: RunContext[Deps], id: str, content: str) -> str:
        """Replace a remembered statement that is wrong or out of date.

        Args:
            id: Its id, from memory_search
            content: What is right
        """
        subject = user_of(ctx)
        return _receipt(lambda: _guest.correct(client, subject, id, content))

    toolset = FunctionToolset[Deps](id="memseal")
    toolset.add_function(memory_search)
    if not read_only:
        toolset.add_function(memory_write)
        toolset.add_function(memory_correct)
    return toolset
