import { join } from "node:path";
import { expect, test } from "vitest";
import { nightlyStore } from "../anchor/routine-support.js";
import { fill, on } from "../anchor/support.js";
import { runNode } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet, readerArgs } from "../support/localnet.js";
import { buildRelease1, historyHasRelease1 } from "./release-1.js";

test.runIf(historyHasRelease1())(
  "release 1's verifier accepts heartbeats, in a folder and on the localnet",
  async () => {
    const verifier = join(buildRelease1().dist, "l3-verify.js");
    for (const publish of ["checkpoint", "receipts"]) {
      const [{ memory, l3, key, clock }, to, site, net] = [
        await nightlyStore(),
        tempDir(),
        tempDir(),
        await localnet(),
      ];
      await l3.anchor({ to, publish });
      await l3.anchor(on(net, { publish }));
      await l3.tiles(site);
      for (let night = 0; night < 4; night++) {
        if (night === 2) await fill(memory, 1);
        await l3.anchor({ all: true, heartbeat: true });
        clock.advanceDays(1);
      }
      net.storage.payloads.delete((await l3.status()).at(-1).location);
      await l3.anchor(on(net, { repair: true }));
      for (const [where, anchors] of [
        [["--from", to], 5],
        [readerArgs(net), 6],
        [["--from", site], 1],
      ]) {
        const verdict = (await runNode([verifier, key, ...where, "--json"])).json();
        expect([verdict.status, verdict.anchors.length, verdict.checked.consistency]).toEqual(["verified", anchors, 5]);
      }
    }
  },
);
