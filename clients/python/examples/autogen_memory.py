# Start `memseal api --role agent`, and set MEMSEAL_TOKEN. Needs autogen-agentchat and autogen-ext.
import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent
from autogen_ext.models.replay import ReplayChatCompletionClient

from memseal import Client
from memseal.autogen import MemsealMemory


async def main() -> None:
    memory = MemsealMemory(Client(), user="ines")
    await memory.add(MemoryContent(content="The parcel goes to Porto.", mime_type="text/plain"))
    model = ReplayChatCompletionClient(["Noted."])  # Put a real model here.
    await AssistantAgent("clerk", model, memory=[memory]).run(task="Where does the parcel go?")
    print("The model was told:", model.create_calls[0]["messages"][-1].content)


asyncio.run(main())
