"""Lists a server's tools with the official client, and calls each until one of its inputs succeeds.

Reads the plan as JSON on stdin. The client itself checks every result against its tool's output schema.
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def transport(server):
    if "url" not in server:
        return StdioServerParameters(**server)
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server['token']}"}, timeout=300, trust_env=False)
    return streamable_http_client(server["url"], http_client=http)


async def main(plan):
    async with Client(transport(plan["server"]), mode=plan["mode"]) as client:
        listed = [tool.name for tool in (await client.list_tools()).tools]
        results = {}
        for name, inputs in plan["calls"]:
            for arguments in inputs:
                result = await client.call_tool(name, arguments)
                results[name] = {"failed": bool(result.is_error), "text": result.content[0].text}
                if not result.is_error:
                    break
        print(json.dumps({"version": client.protocol_version, "listed": listed, "results": results}))


asyncio.run(main(json.load(sys.stdin)))
