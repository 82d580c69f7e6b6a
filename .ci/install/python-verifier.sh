# The libraries of the Python verifier, which is written from docs/formats.md alone.
python_verifier="${MEMSEAL_PYTHON_VERIFIER:-$HOME/.cache/memseal/python-verifier}"
if [ ! -e "$python_verifier/installed" ]; then
  python3 -m venv "$python_verifier"
  "$python_verifier/bin/pip" install --quiet base58==2.1.1 cryptography==51.0.1 pynacl==1.6.2 regex==2026.12.32 \
    rfc8785==0.1.4
  touch "$python_verifier/installed"
fi
