# test/conformance/key-faults.test.ts fails and kills system calls with it.
command -v strace >/dev/null || { apt-get update -q && apt-get install -qy strace; }
