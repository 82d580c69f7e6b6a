"""A client for `memseal api`. The adapters are in `memseal.autogen` and `memseal.pydantic_ai`."""

from .client import Client, MemsealError
from .turns import Turn
from .types import Caller, ForgetResult, Hit, MemoryRecord, NewRecord, PackedContext, Verification, WriteResult

__all__ = [
    "Caller",
    "Client",
    "ForgetResult",
    "Hit",
    "MemoryRecord",
    "MemsealError",
    "NewRecord",
    "PackedContext",
    "Turn",
    "Verification",
    "WriteResult",
]
