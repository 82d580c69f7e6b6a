# agent-memory-integrity, an outside suite of nine edits to a store's files.
integrity_suite="${MEMSEAL_INTEGRITY_SUITE:-$HOME/.cache/memseal/integrity-suite}"
if [ ! -e "$integrity_suite/installed" ]; then
  python3 -m venv "$integrity_suite"
  "$integrity_suite/bin/pip" install --quiet agent-memory-integrity==0.6.3
  touch "$integrity_suite/installed"
fi
