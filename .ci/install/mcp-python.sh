# The official Python MCP client, and a validator for the OpenAPI document.
mcp_python="${MEMSEAL_MCP_PYTHON:-$HOME/.cache/memseal/mcp-python}"
if [ ! -e "$mcp_python/installed" ]; then
  python3 -m venv "$mcp_python"
  "$mcp_python/bin/pip" install --quiet mcp==2.4.1 openapi-spec-validator==0.9.0
  touch "$mcp_python/installed"
fi
