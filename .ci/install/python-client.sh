# The frameworks that the Python client's adapters are tested in, with a test runner and a type checker.
python_client="${MEMSEAL_PYTHON_CLIENT:-$HOME/.cache/memseal/python-client}"
if [ ! -e "$python_client/installed" ]; then
  python3 -m venv "$python_client"
  "$python_client/bin/pip" install --quiet autogen-agentchat==0.7.5 autogen-ext==0.7.5 pydantic-ai-slim==2.82.0 \
    mypy==2.5.0 pytest==9.2.0
  touch "$python_client/installed"
fi
