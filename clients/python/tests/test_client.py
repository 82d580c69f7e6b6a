import json
import os
import socket
import subprocess
import sys
import threading
import urllib.request
from collections import deque
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from memseal import Client, MemsealError, types

ROOT = Path(__file__).parents[1]


def refusal(action):
    with pytest.raises(MemsealError) as caught:
        action()
    return caught.value.code, caught.value.status


def assert_typed(value, shape):
    assert shape.__required_keys__ <= value.keys() <= shape.__annotations__.keys()


def test_a_record_from_its_writing_to_its_erasure(server):
    memory = server.owner
    text, meta = "Inês's parcel goes to 東京.\u2028", {"camelCase": [1, None]}
    first = memory.remember(text, subject="ines", meta=meta, valid_from=datetime(2020, 1, 2, tzinfo=UTC))
    record = memory.get(first["id"])
    assert (record["text"], record["meta"], record["valid_from"]) == (text, meta, "2020-01-02T00:00:00.000Z")

    second = memory.correct(first["id"], "The parcel goes to Porto.", reason="Moved")
    [hit] = memory.recall("parcel", subject="ines")
    assert hit["id"] == second["id"]
    assert [old["text"] for old in memory.recall("parcel", as_of=date(2021, 1, 1))] == [text]
    assert [version["status"] for version in memory.timeline(first["id"])] == ["superseded", "active"]
    packed = memory.context("parcel", tokens=100)
    assert "Porto" in packed["text"]
    assert "Porto" in memory.fenced("recall", query="parcel").split("<<<MEMORY ")[1].split("<<<END MEMORY ")[0]

    assert len(memory.forget(first["id"], dry_run=True)["erased"]) == 2
    erasure = memory.forget_subject("ines", request_id="r-1", ground="request")
    assert erasure["erased"] == [first["id"], second["id"]]
    assert memory.get(second["id"]) is None
    verification = memory.verify()
    assert (verification["ok"], verification["erased"]) == (True, 3)

    assert_typed(second, types.WriteResult)
    assert_typed(record, types.MemoryRecord)
    assert_typed(hit, types.Hit)
    assert_typed(packed, types.PackedContext)
    assert_typed(erasure, types.ForgetResult)
    assert_typed(verification, types.Verification)
    assert_typed(server.agent.caller(), types.Caller)

    memory.remember_many([{"text": f"Parcel {n}"} for n in range(5)])
    assert [each["text"] for each in memory.records(limit=2)] == [f"Parcel {n}" for n in range(5)]


def test_each_operation_has_a_method_that_takes_and_sends_exactly_its_fields(server):
    class Echo(Client):
        def call(self, operation, /, **fields):
            return operation, fields

    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{server.url}/openapi.json") as answer:
        posts = [route["post"] for route in json.load(answer)["paths"].values() if "post" in route]
    assert [post["operationId"] for post in posts] == server.owner.caller()["operations"]
    client = Echo(server.url, server.tokens["owner"])
    for post in posts:
        name = post["operationId"]
        method = getattr(client, name, None) or getattr(client, f"{name}_")
        takes = get_type_hints(method)
        del takes["return"]
        for options in get_args(takes.pop("options", None)):
            takes |= options.__annotations__
        fields = post["requestBody"]["content"]["application/json"]["schema"]["properties"]
        sent = method(**{taken: [taken.removesuffix("_")] for taken in takes})
        assert sent == (name, {field: [field] for field in fields})


def test_methods_and_fields_whose_names_are_pythons_own(server):
    memory = server.owner
    assert memory.import_('{"text":"Parcel 1"}', **{"from": "plain"})["imported"] == 1
    memory.remember_many(deque([{"text": "Parcel 2"}, {"text": "Parcel 3"}]))
    page = memory.list_(limit=1)
    assert [record["text"] for record in page["records"]] == ["Parcel 1"]
    assert [record["text"] for record in memory.records(limit=1, cursor=page["next"])] == ["Parcel 2", "Parcel 3"]
    memory.relate(from_="Ines", relation="lives in", to="Porto")
    assert [(each["from"], each["to"]) for each in memory.walk("Ines")["relations"]] == [("Ines", "Porto")]


def test_an_erasure_that_needs_a_choice_is_refused_until_it_is_made(server):
    memory = server.owner
    said = memory.remember("Allergic to latex", subject="bo", source="ada")["id"]
    note = memory.remember("No latex on ward 3", derived_from=[said])["id"]
    assert refusal(lambda: memory.forget(said))[0] == "choice_needed"
    assert refusal(lambda: memory.forget_subject("ada"))[0] == "choice_needed"
    assert memory.forget(said, with_derived=False)["derived"] == [note]
    assert memory.forget_subject("ada", with_sourced=True)["erased"] == [note]


def test_faults_have_stable_codes(server):
    memory = server.owner
    assert refusal(Client(server.url, "x" * 32).verify) == ("unauthorized", 401)
    assert refusal(lambda: server.agent.forget_subject("ines")) == ("forbidden", 403)
    assert refusal(lambda: memory.call("../health")) == ("no_such_operation", 404)
    assert refusal(lambda: memory.remember("Hello", valid_from=datetime(2020, 1, 2))) == ("invalid_input", 400)
    assert refusal(lambda: memory.recall("parcel", subject=None)) == ("invalid_input", None)
    assert refusal(lambda: list(memory.records(scope=None))) == ("invalid_input", None)
    assert refusal(lambda: memory.forget_subject("ines", scope=None)) == ("invalid_input", None)
    for value in (float("nan"), {1}, b"bytes", "\ud800"):
        assert refusal(lambda: memory.remember("Hello", meta={"value": value})) == ("invalid_input", None)
    assert refusal(lambda: memory.remember("x" * 11_000_000)) == ("too_large", None)
    assert list(Client(f"{server.url}/", f"{server.tokens['owner']}\n").records()) == []


@pytest.mark.parametrize("url", ["", "localhost:7411", "file:///x", "http://localhost:port", "http://a:b@localhost"])
def test_a_bad_address_is_refused_before_any_request(url):
    assert refusal(lambda: Client(url, "x" * 32)) == ("invalid_input", None)


@pytest.mark.parametrize("token", ["", "two\nlines", "pässword"])
def test_a_bad_token_is_refused_before_any_request(token):
    assert refusal(lambda: Client(token=token)) == ("invalid_input", None)


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = Client(f"http://127.0.0.1:{silent.getsockname()[1]}", "x" * 32, timeout=0.1)
        assert refusal(client.caller) == ("unreachable", None)


@pytest.mark.parametrize("status", [200, 302, 502])
def test_another_server_is_neither_believed_nor_followed(status):
    asked = []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b"<html>")

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        try:
            assert refusal(Client(f"http://127.0.0.1:{other.server_port}", "x" * 32).caller) == ("bad_response", status)
        finally:
            other.shutdown()
    assert asked == ["/v1"]


@pytest.mark.parametrize(
    ("flags", "name", "role", "expected"),
    [
        # With -S, Python sees no installed package.
        (["-S"], "client", "owner", "['The parcel goes to Porto.']\nErased: 2 Verified: True\n"),
        ([], "autogen_memory", "agent", '"text":"The parcel goes to Porto."'),
        ([], "pydantic_ai_toolset", "agent", '"text":"The parcel goes to Porto."'),
    ],
)
def test_the_examples_run(server, flags, name, role, expected):
    env = {**os.environ, "MEMSEAL_URL": server.url, "MEMSEAL_TOKEN": server.tokens[role], "PYTHONPATH": str(ROOT)}
    assert expected in subprocess.check_output([sys.executable, *flags, ROOT / f"examples/{name}.py"], env=env, text=True)
