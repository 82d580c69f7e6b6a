import { randomBytes } from "node:crypto";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { decrypt, encrypt } from "../../keys/seal.js";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { tempDir } from "../support/files.js";
import { testClock, withDatabase } from "../support/memory.js";

/** A caller's own provider, with a clock of its own. With `delayDays` it deletes as late as a KMS does. */
export function ownProvider({ delayDays = 0 } = {}) {
  const [keys, due, clock] = [new Map(), new Map(), testClock()];
  const provider = {
    keys,
    clock,
    calls: [],
    /** Called before each method, and may throw. */
    before: (_method) => {},
    async create(id, secret) {
      keys.set(id, randomBytes(32));
      return { wrapped: encrypt(keys.get(id), secret, id) };
    },
    unwrap: async ({ id }, wrapped) => (keys.has(id) && !due.has(id) ? decrypt(keys.get(id), wrapped, id) : undefined),
    list: async (prefix) => ({ ids: [...keys.keys()].filter((id) => id.startsWith(prefix)), now: new Date(clock()) }),
    async destroy({ id }) {
      if (!due.has(id)) due.set(id, clock() + delayDays * 86_400_000);
      if (keys.has(id) && due.get(id) > clock()) return new Date(due.get(id));
      keys.delete(id);
      return undefined;
    },
  };
  for (const name of ["create", "unwrap", "list", "destroy"]) {
    const method = provider[name];
    provider[name] = async (...given) => {
      provider.calls.push(name);
      await provider.before(name);
      return method(...given);
    };
  }
  return provider;
}

/** As `tempMemory`, with no keyring file. */
export async function storeUnder(keyProvider, { segmentSizes = undefined, ...options } = {}) {
  const path = options.path ?? join(tempDir(), "memory.db");
  const context = await openContext({ keyProvider, ...options, path }, segmentSizes);
  const memory = facadeOver(context);
  onTestFinished(() => memory.close());
  return { memory, context, path };
}

/** A copy of the database as it is now, in a folder of its own, and of a keyring beside it if that is asked for. */
export function snapshotOf(path, { withKeyring = false } = {}) {
  const copy = join(tempDir(), "memory.db");
  withDatabase(path, (database) => database.pragma("wal_checkpoint(TRUNCATE)"));
  copyFileSync(path, copy);
  if (withKeyring && existsSync(`${path}.key`)) copyFileSync(`${path}.key`, `${copy}.key`);
  return copy;
}
