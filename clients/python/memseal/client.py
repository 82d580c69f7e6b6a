"""The HTTP client. It follows no redirect and uses no proxy, so the token goes only to the address given."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, Unpack, cast
from urllib.parse import quote, urlsplit

from . import types
from ._operations import Operations

DEFAULT_URL = "http://127.0.0.1:7411"
MAX_BODY_BYTES = 10_000_000


class MemsealError(Exception):
    """`code` is stable. `status` is the HTTP status, or None if no answer came."""

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(code, message, status)
        self.code, self.message, self.status = code, message, status

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def _body(fields: dict[str, Any]) -> bytes:
    # A user who is None must not stand for every user, whichever release the server is of.
    for limit in ("subject", "scope", "scopes", "agent"):
        if fields.get(limit, "") is None:
            raise MemsealError("invalid_input", f"{limit}: is None. Name one, or leave the argument out.")
    try:
        body = json.dumps(fields, default=_as_json, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise MemsealError("invalid_input", f"The input is not JSON: {error}.") from error
    if len(body) > MAX_BODY_BYTES:
        raise MemsealError("too_large", f"A body may be at most {MAX_BODY_BYTES} bytes.")
    return body


def _refusal(status: int, body: bytes) -> MemsealError:
    try:
        error = json.loads(body)["error"]
        return MemsealError(error["code"], error["message"], status)
    except (ValueError, KeyError, TypeError):
        return MemsealError("bad_response", f"The answer, of status {status}, is not memseal's.", status)


class Client(Operations):
    """Each call is one request, and is never retried. Threads can share a client."""

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 60) -> None:
        """The defaults are MEMSEAL_URL, or else the local server, and MEMSEAL_TOKEN."""
        try:
            address = urlsplit((os.environ.get("MEMSEAL_URL", DEFAULT_URL) if url is None else url).strip())
            is_valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or "@" in address.netloc:
            raise MemsealError("invalid_input", f"url: must look like {DEFAULT_URL}.")
        self._address = address
        self._token = (os.environ.get("MEMSEAL_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise MemsealError("invalid_input", "token: give the one that `memseal api` printed, or set MEMSEAL_TOKEN.")
        self._timeout = timeout

    def _request(self, path: str, body: bytes | None, accept: str) -> str:
        address = self._address
        connect = HTTPSConnection if address.scheme == "https" else HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}", "Accept": accept, "Content-Type": "application/json"}
        try:
            with closing(connect(address.netloc, timeout=self._timeout)) as connection:
                connection.request("GET" if body is None else "POST", address.path.rstrip("/") + path, body, headers)
                response = connection.getresponse()
                answer = response.read()
        except (OSError, HTTPException) as error:
            raise MemsealError("unreachable", f"No answer from {address.netloc}: {error}.") from error
        if response.status != 200 or response.headers.get_content_type() != accept:
            raise _refusal(response.status, answer)
        return answer.decode()

    def call(self, operation: str, /, **fields: Any) -> Any:
        """Runs any operation that `caller()` lists."""
        return json.loads(self._request(f"/v1/{quote(operation, safe='')}", _body(fields), "application/json"))

    def fenced(self, operation: str, /, **fields: Any) -> str:
        """As `call`, but gives the result as a text for a model, between markers that say it is data."""
        return self._request(f"/v1/{quote(operation, safe='')}", _body(fields), "text/plain")

    def caller(self) -> types.Caller:
        """The token's role, scope, agent and operations."""
        return cast(types.Caller, json.loads(self._request("/v1", None, "application/json")))

    def get(self, id: str) -> types.MemoryRecord | None:
        """None if the record is unknown, forgotten or not this caller's to see."""
        try:
            return cast(types.MemoryRecord, self.call("get", id=id))
        except MemsealError as error:
            if error.code == "record_not_found":
                return None
            raise

    def records(self, **options: Unpack[types.ListOptions]) -> Iterator[types.MemoryRecord]:
        """Every record that passes the filter, fetched `limit` at a time."""
        while True:
            page = self.list_(**options)
            yield from page["records"]
            if "next" not in page:
                return
            options["cursor"] = page["next"]

    def forget(
        self,
        ids: str | Sequence[str],
        *,
        with_derived: bool | None = None,
        with_versions: bool | None = None,
        **options: Unpack[types.ErasureOptions],
    ) -> types.ForgetResult:
        """A choice that matters and is None is refused with `choice_needed`."""
        listed = [ids] if isinstance(ids, str) else list(ids)
        result = self.call("forget", ids=listed, with_derived=with_derived, with_versions=with_versions, **options)
        return cast(types.ForgetResult, result)

    def forget_subject(
        self,
        subject: str,
        *,
        all_scopes: bool = False,
        skip_mentions: bool = False,
        **options: Unpack[types.SubjectErasureOptions],
    ) -> types.ForgetResult:
        """Erases all that is about or by a person."""
        result = self.call(
            "forget_subject", subject=subject, all_scopes=all_scopes, skip_mentions=skip_mentions, **options
        )
        return cast(types.ForgetResult, result)

    def verify(self, *, since: str | None = None) -> types.Verification:
        """A check that failed is not an exception: read `ok`."""
        return cast(types.Verification, self.call("verify", since=since))
