if ! command -v chromium >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq chromium
fi
