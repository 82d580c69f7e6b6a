# Start `memseal api --role agent`, and set MEMSEAL_TOKEN.
from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from memseal import Client
from memseal.pydantic_ai import memory_toolset


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Stands in for a real model: it searches, and repeats what it got."""
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse(parts=[TextPart(str(last.content))])
    return ModelResponse(parts=[ToolCallPart("memory_search", {"query": "parcel"})])


client = Client()
client.remember("The parcel goes to Porto.", subject="ines")
agent = Agent[str](FunctionModel(scripted), deps_type=str, toolsets=[memory_toolset(client, lambda run: run.deps)])
print(agent.run_sync("Where does the parcel go?", deps="ines").output)
