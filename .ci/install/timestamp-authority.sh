# Two real time-stamping authorities: sigstore's server, and `openssl ts`.
if ! command -v openssl >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq openssl
fi
GOBIN="$PWD/node_modules/.cache/go-tools" go install github.com/sigstore/timestamp-authority/v2/cmd/timestamp-server@v2.0.6
