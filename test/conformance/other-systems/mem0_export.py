"""Fills a real Mem0 store with the memories on stdin, and prints what get_all returns for each user.

Usage: mem0_export.py FOLDER EMBEDDINGS_URL
"""

import json
import os
import sys

folder, url = sys.argv[1:]
os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, OPENAI_BASE_URL=url, OPENAI_API_KEY="unused")

from mem0 import Memory  # noqa: E402  It reads the environment as it loads.

memory = Memory.from_config(
    {
        "llm": {"provider": "openai", "config": {"openai_base_url": url}},
        "embedder": {"provider": "openai", "config": {"openai_base_url": url, "embedding_dims": 4}},
        "vector_store": {"provider": "qdrant", "config": {"path": f"{folder}/vectors", "embedding_model_dims": 4}},
        "history_db_path": f"{folder}/history.db",
    }
)
memories = json.load(sys.stdin)
for given in memories:
    added = memory.add(given["text"], infer=False, **given["options"])
    if "update" in given:
        memory.update(added["results"][0]["id"], given["update"])

for user in dict.fromkeys(given["options"]["user_id"] for given in memories):
    print(json.dumps(memory.get_all(filters={"user_id": user}), indent=2))
