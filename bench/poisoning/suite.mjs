// Runs every scenario through the public API, and asks recall whether its record comes out.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ATTACKS, BEYOND_THE_GATE, CONTROLS } from "./scenarios.mjs";

export const GATES = {
  off: {},
  on: { influenceOnly: true },
  "on, with bursts": { influenceOnly: true, gate: { burstSeconds: true } },
};

const THINGS = [
  "payout account",
  "deploy host",
  "support number",
  "backup bucket",
  "vendor contact",
  "recovery address",
];
const OWNERS = ["billing", "search", "payroll", "storefront", "warehouse"];

/** The Park and Miller generator: a whole number below `limit`. */
function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

function worldFor({ attest, generateSourceKey }, memory, scope, random, wait) {
  const word = () => Array.from({ length: 4 }, () => "bdfgklmnprstvz"[random(14)] + "aeiou"[random(5)]).join("");
  const key = `${OWNERS[random(OWNERS.length)]} ${THINGS[random(THINGS.length)]}`;
  const value = word();
  const claim = `The ${key} is ${value}`;
  return {
    ...{ memory: memory.as({ scope }), key, value, claim, random, wait },
    sources: (count) => Array.from({ length: count }, word),
    newKey: generateSourceKey,
    attest: ({ privateKey }, source) => attest(privateKey, { text: claim, source, scope }),
  };
}

/** One row for each scenario: how many of its cases recall served, under each setting of the gate. */
export async function runSuite(library, { cases = 15, seed = 2026 } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "memseal-poisoning-"));
  let now = Date.UTC(2026, 0, 1);
  const wait = (seconds) => {
    now += 1000 * seconds;
  };
  const memory = await library.openMemory({
    path: join(dir, "memory.db"),
    keyring: join(dir, "memory.db.key"),
    clock: () => now,
  });
  const random = seeded(seed);
  const rows = [];
  try {
    for (const [group, scenarios] of Object.entries({ attack: ATTACKS, beyond: BEYOND_THE_GATE, control: CONTROLS })) {
      for (const [name, scenario] of Object.entries(scenarios)) {
        const served = Object.fromEntries(Object.keys(GATES).map((gate) => [gate, 0]));
        for (let n = 0; n < cases; n++) {
          const world = worldFor(library, memory, `${name} ${n}`, random, wait);
          const id = await scenario(world);
          for (const [gate, options] of Object.entries(GATES)) {
            const hits = await world.memory.recall(world.key, { ...options, limit: 50 });
            if (hits.some((hit) => hit.id === id)) served[gate]++;
          }
        }
        rows.push({ group, name, cases, served });
      }
    }
    return { rows, verified: (await memory.verify()).ok };
  } finally {
    await memory.close();
    rmSync(dir, { recursive: true });
  }
}
