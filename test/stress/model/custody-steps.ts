// Keys, backups, anchors and upkeep. None of these may change a record.
import { join } from "node:path";
import { expect } from "vitest";
import { recoverMemory } from "../../../src/custody/recover.js";
import { tempDir } from "../../support/files.js";
import { refuses } from "./checks.js";

export const CUSTODY_STEPS = {
  reopen: (world) => world.reopen(world.path),

  async keys(world, { text, nth }) {
    const { keys } = world.memory;
    const changes = [
      () => keys[world.passphrase ? "rekey" : "protect"](text).then(() => ({ passphrase: text })),
      () => keys.split({ shares: 3, threshold: 2 }).then(({ set }) => ({ set })),
      () => (world.set ? keys.revoke() : refuses(keys.revoke(), "no_legacy_set")).then(() => ({ set: undefined })),
      () => keys.rotate().then(() => ({})),
    ];
    Object.assign(world, await changes[nth % changes.length]());
    const { protected: isProtected, legacy } = await keys.status();
    expect([isProtected, legacy?.set]).toEqual([world.passphrase !== undefined, world.set]);
  },

  async anchor(world, { target }) {
    const { memory, path } = world;
    if (world.wasRecovered && !world.hasAnchored) {
      await refuses(memory.l3.anchor({ to: `${path}-anchors` }), "destination_missing");
      await memory.l3.reset(`${path}-anchors`);
    }
    world.hasAnchored = true;
    const size = Number((await memory.checkpoint()).split("\n")[1]);
    await memory.l3.anchor({ to: `${path}-anchors` });
    expect((await memory.l3.status()).at(-1)).toMatchObject({ state: "anchored", size });
    expect(await memory.l3.tiles(`${path}-tiles`)).toMatchObject({ size });
    if (target) expect(JSON.parse((await memory.l3.proof(target.id)).entry).id).toBe(target.id);
  },

  async upkeep({ memory }) {
    expect(await memory.repair()).toEqual({ mended: [] });
    expect(await memory.reindex()).toMatchObject({ rebuilt: false });
    const { findings } = await memory.keys.doctor();
    expect(findings.filter(({ check }) => /integrity|purge|clock/.test(check)).map(({ level }) => level)).toEqual([
      "ok",
      "ok",
      "ok",
    ]);
  },

  async recover(world) {
    const away = tempDir();
    const [path, data, keys] = [join(away, "memory.db"), join(away, "data"), join(away, "safe", "keys")];
    await world.memory.keys.backup(data, { keysTo: keys });
    const { passphrase, model } = world;
    const anchors = await world.memory.l3.status();
    const recovery = await recoverMemory({ path, data, keys, passphrase, clock: model.now });
    expect(recovery).toMatchObject({ lost: [], unread: [], precautions: [] });
    await world.reopen(path);
    expect(await world.memory.l3.status()).toEqual(anchors);
    expect([await world.memory.keys.precautions(), await world.memory.keys.releasePrecautions()]).toEqual([[], []]);
    world.wasRecovered = true;
  },
};
