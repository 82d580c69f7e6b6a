if ! command -v firefox-esr >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends firefox-esr
fi

# Our own playwright-core sends emulation.setMediaFeaturesOverride, which Firefox ESR 153 refuses. This one does not.
firefox_driver="${MEMSEAL_TOOLS:-$HOME/.cache/memseal/tools}/firefox-driver"
if [ ! -f "$firefox_driver/package/index.js" ]; then
  mkdir -p "$firefox_driver"
  (cd "$firefox_driver" && tar -xzf "$(npm pack --silent playwright-core@1.64.1)")
fi
