# A real Vault, and moto as a stand-in for AWS KMS.
key_providers="${MEMSEAL_KEY_PROVIDERS:-$HOME/.cache/memseal/key-providers}"
if [ ! -e "$key_providers/installed" ]; then
  micromamba create -q -y -p "$key_providers/vault" -c conda-forge vault=2.0.1
  python3 -m venv "$key_providers/moto"
  "$key_providers/moto/bin/pip" install --quiet --no-compile moto==5.2.5 flask==3.1.3 flask-cors==6.1.0
  touch "$key_providers/installed"
fi
