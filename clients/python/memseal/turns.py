"""Logs what the adapters serve. Each search is a decision, logged before the model has it, and a turn gathers its searches."""

from contextvars import ContextVar
from types import TracebackType
from uuid import uuid4

from .client import Client, MemsealError
from .types import Decision

_running: ContextVar["Turn | None"] = ContextVar("memseal_turn", default=None)


class Turn:
    """Logs all that the adapters serve inside its `with` block as one decision. Set `output` to the model's answer.

    Afterwards `decision` is what was logged, or None if a record that was served, or the user, was forgotten meanwhile.
    """

    def __init__(
        self, client: Client, user: str, *, decision: str | None = None, model: str | None = None, input: str | None = None
    ) -> None:
        self._client, self._user, self._id = client, user, decision or f"turn-{uuid4()}"
        self._searches: list[Decision] = []
        self.model, self.input = model, input
        self.output: str | None = None
        self.decision: Decision | None = None

    def __enter__(self) -> "Turn":
        self._token = _running.set(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None) -> None:
        _running.reset(self._token)
        if error is not None:
            return
        searches = [search["record"] for search in self._searches]
        served = {"scope": self._searches[0]["scope"], "searches": searches} if searches else {"used": []}
        reply = {"model": self.model, "input": self.input, "output": self.output}
        try:
            self.decision = self._client.call("record_decision", id=self._id, subject=self._user, **served, **reply)
        except MemsealError as refusal:
            if refusal.code not in ("record_not_found", "decision_not_found") or not self._sees_its_searches():
                raise

    def _sees_its_searches(self) -> bool:
        """To another agent's token they are not found either, and that is no erasure."""
        caller = self._client.caller()
        limits = {limit: value for limit, value in caller.items() if limit in ("scope", "agent")}
        return all(search.get(limit) == value for search in self._searches for limit, value in limits.items())


def log_search(client: Client, is_asked: bool, user: str, used: list[str]) -> None:
    """Call before the records are handed on. It raises if they cannot be logged."""
    turn = _running.get()
    if turn is None and not is_asked:
        return
    search = client.record_decision(f"search-{uuid4()}", subject=user, used=used)
    if turn is not None:
        turn._searches.append(search)
