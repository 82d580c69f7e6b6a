# Mem0 and the MCP reference memory server, whose own exports the importers are tested on.
other_memories="${MEMSEAL_OTHER_MEMORIES:-$HOME/.cache/memseal/other-memories}"
if [ ! -e "$other_memories/installed" ]; then
  python3 -m venv "$other_memories/venv"
  "$other_memories/venv/bin/pip" install --quiet mem0ai==2.2.1
  npm install --silent --ignore-scripts --prefix "$other_memories" @modelcontextprotocol/server-memory@2026.8.31
  touch "$other_memories/installed"
fi
