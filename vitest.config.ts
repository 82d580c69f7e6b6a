import { readdirSync, readFileSync } from "node:fs";
import { sep } from "node:path";
import { defineConfig } from "vitest/config";

const ENVIRONMENT = "test/support/environment.ts";
const BUILD = "test/support/build.ts";
const OTHER_SUITES = ["test/conformance/**", "test/install/**"];

const COMMON = {
  setupFiles: "test/support/cheap-scrypt.ts",
  tags: [{ name: "slow", description: "Takes about a second or more, so the quick tier leaves it out." }],
  // These only stop a hang. Speed is measured in bench/.
  testTimeout: 600_000,
  hookTimeout: 600_000,
};

const testFilesWith = (pattern: RegExp) =>
  readdirSync("test", { recursive: true, encoding: "utf8" })
    .map((name) => `test/${name.replaceAll(sep, "/")}`)
    .filter((file) => file.endsWith(".test.ts") && pattern.test(readFileSync(file, "utf8")));

/** These files replace a module, a global or the clock, which would stay replaced for the next file in their process. */
const PATCHING = testFilesWith(/\bvi\.(mock|unmock|doMock|stub|useFake)/);

/** The filter of tags would still load a file that is slow as a whole, and some start the compiler as they load. */
const SLOW = ["test/generated/**", "test/stress/**", ...testFilesWith(/@module-tag slow/)];

/** Loading the source takes longer than most files' tests, so the files that can share a process do. */
function projectsWithout(exclude: string[], mode: string) {
  const isolated = { name: "isolated", include: PATCHING, exclude };
  const shared = { name: "shared", include: ["test/**/*.test.ts"], exclude: [...exclude, ...PATCHING], isolate: false };
  // None of these tests speaks TLS, and each command that they start would spend a fifth of its time on certificates.
  const env = { NODE_EXTRA_CA_CERTS: "" };
  return [isolated, shared].map((project) => ({ mode, test: { ...COMMON, ...project, env } }));
}

function suiteOf(mode: string) {
  switch (mode) {
    // It makes no build, so the tests that would run one skip themselves.
    case "quick":
      return { globalSetup: ENVIRONMENT, projects: projectsWithout([...OTHER_SUITES, ...SLOW], mode) };
    // These need more than `npm ci`: the shared vectors and data, Go, Python, Chromium or a model.
    case "conformance":
      return { globalSetup: [ENVIRONMENT, BUILD], include: ["test/conformance/**/*.test.ts"] };
    // The package as users get it. These need the npm registry, git and two other versions of Node.
    case "install":
      return { globalSetup: "test/install/setup.ts", include: ["test/install/**/*.test.ts"] };
    default:
      return { globalSetup: [ENVIRONMENT, BUILD], projects: projectsWithout(OTHER_SUITES, mode) };
  }
}

export default defineConfig(({ mode }) => ({
  // By default one core stays idle, which is half of a small machine.
  test: { ...COMMON, maxWorkers: "100%", ...suiteOf(mode) },
}));
