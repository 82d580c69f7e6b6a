# Go's sumdb packages check our checkpoints, tiles and proofs, and litewitness is a real witness.
if ! command -v ssh-agent >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq openssh-client
fi
go_tools="$PWD/node_modules/.cache/go-tools"
go build -C test/conformance/go -buildvcs=false -o "$go_tools/sumdb-check" .
GOBIN="$go_tools" go install filippo.io/torchwood/cmd/{litewitness,witnessctl}@v0.6.1
