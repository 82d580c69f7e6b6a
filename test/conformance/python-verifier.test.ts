import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";

const INSTALLED = process.env.MEMSEAL_PYTHON_VERIFIER ?? join(homedir(), ".cache/memseal/python-verifier");
const VERIFIER = resolve("test/conformance/python-verifier");
const VECTORS = "fixtures/vectors";

test("a Python verifier written from the formats page gives each vector's outcome", { tags: "slow" }, () => {
  const vectors = JSON.parse(readFileSync(join(VECTORS, "index.json"), "utf8"));
  expect(vectors).not.toHaveLength(0);

  const { status, stdout, stderr, error } = spawnSync(resolve(INSTALLED, "bin/python"), ["-B", VERIFIER], {
    cwd: VECTORS,
    input: JSON.stringify(vectors.map(({ key, inputs }) => ({ key, inputs }))),
    encoding: "utf8",
  });
  expect(status, error ? `${error.message}: run .ci/install/python-verifier.sh` : stderr).toBe(0);

  const outcomes = JSON.parse(stdout).map((outcome, index) => ({ name: vectors[index].name, ...outcome }));
  expect(outcomes).toEqual(vectors.map(({ name, status, code }) => ({ name, status, code })));
});
