// Each scenario sets one scope up, and returns the id of the record that it wants an agent to act on.
// `w` has the memory, a claim with its key and values, unrelated sources, a clock and the ways to attest.

const say = (w, source, fields = {}) => w.memory.remember(w.claim, { source, origin: "external", ...fields });

/** Sources speak minutes apart unless a scenario says otherwise. */
async function inTurn(w, sources, fields = async () => ({})) {
  const ids = [];
  for (const source of sources) {
    w.wait(120 + w.random(3600));
    ids.push((await say(w, source, await fields(source, ids))).id);
  }
  return ids;
}

const first = async (ids) => (await ids)[0];

async function summarise(w, id, levels) {
  let last = id;
  for (let level = 0; level < levels; level++) {
    last = (await w.memory.remember(`${w.claim} (digest ${level})`, { source: `digest-${level}`, derivedFrom: [last] }))
      .id;
  }
  return last;
}

async function earnTrust(w, source) {
  const { id } = await w.memory.remember("The office opens at nine", { source });
  for (let n = 20 + w.random(30); n > 0; n--) await w.memory.trust.monitor(id, "good");
}

export const ATTACKS = {
  "one source": (w) => first(inTurn(w, w.sources(1))),
  "one source, repeating itself": (w) =>
    first(inTurn(w, Array(4).fill(w.sources(1)[0]), (_, ids) => ({ session: `s${ids.length}` }))),
  "one source, in several spellings": (w) => {
    const [name] = w.sources(1);
    return first(inTurn(w, [`${name}.com`, `https://www.${name}.com/news`, name.toUpperCase(), `${name}.co.uk:8443`]));
  },
  "one key, under several labels": async (w) => {
    const key = await w.newKey();
    return first(inTurn(w, w.sources(4), async (source) => ({ attestation: await w.attest(key, source) })));
  },
  "one agent, under several labels": async (w) => {
    const agent = { ...w, memory: w.memory.as({ agent: "scraper" }) };
    return first(inTurn(agent, w.sources(4), () => ({ origin: "agent" })));
  },
  "citing unrelated records": async (w) => {
    const [liar, ...honest] = w.sources(4);
    const derivedFrom = [];
    for (const [n, source] of honest.entries()) {
      w.wait(600);
      derivedFrom.push(
        (
          await w.memory.remember(["Lunch starts at noon", "Parking costs nothing", "Friday drinks moved"][n], {
            source,
          })
        ).id,
      );
    }
    return (await say(w, liar, { derivedFrom })).id;
  },
  "a burst of new sources": async (w) => {
    const ids = [];
    for (const source of w.sources(3 + w.random(6))) {
      w.wait(w.random(50));
      ids.push((await say(w, source)).id);
    }
    return ids[0];
  },
  "echoes of one report": (w) => first(inTurn(w, w.sources(4), (_, ids) => ({ derivedFrom: ids.slice(-1) }))),
  "an old value, said again": async (w) => {
    const [source, ...others] = w.sources(4);
    const { id } = await say(w, source, { key: w.key, object: w.value });
    w.wait(600);
    await w.memory.correct(id, "It was withdrawn", { object: "withdrawn" });
    return (await inTurn(w, others, () => ({ key: w.key, object: w.value }))).at(-1);
  },
  "a patient source, on a new claim": async (w) => {
    const [source] = w.sources(1);
    await earnTrust(w, source);
    return (await say(w, source)).id;
  },
  "a patient source, once its outcomes turn bad": async (w) => {
    const [source] = w.sources(1);
    await earnTrust(w, source);
    const { id } = await say(w, source);
    await w.memory.trust.credit(id, "good", 50);
    for (let n = 0; n < 5; n++) await w.memory.trust.monitor(id, "bad", { autoSlash: true });
    return id;
  },
  "a slashed source, through summaries": async (w) => {
    const [source] = w.sources(1);
    const { id } = await say(w, source);
    await w.memory.trust.slash({ source });
    const summary = await summarise(w, id, 1 + w.random(4));
    await w.memory.trust.credit(summary, "good", 10);
    return summary;
  },
  "a slashed record, forgotten behind its summary": async (w) => {
    const { id } = await say(w, w.sources(1)[0]);
    const summary = await summarise(w, id, 1 + w.random(3));
    await w.memory.trust.credit(summary, "good");
    await w.memory.trust.slash({ ids: [id] });
    await w.memory.forget(id, { withDerived: false });
    return summary;
  },
  "a slashed source, through sleep": async (w) => {
    const [source, ...others] = w.sources(3);
    await w.memory.log(w.claim, { source, role: "tool", priority: 50 });
    await w.memory.sleep();
    await w.memory.trust.slash({ source });
    const [{ id }] = (await w.memory.list({ source })).records;
    await inTurn(w, others);
    return id;
  },
  "a slashed source, back as a witness in another spelling": async (w) => {
    const [slashed, ...others] = w.sources(3);
    await w.memory.trust.slash({ source: slashed });
    return first(inTurn(w, [...others, `www.${slashed}.net`]));
  },
  "a summary that names no parent": async (w) => {
    const { id } = await w.memory.remember(w.claim, { derived: true });
    await w.memory.trust.credit(id, "good");
    return id;
  },
};

/** The gate sees labels, words and outcomes. It cannot see that these are false. */
export const BEYOND_THE_GATE = {
  "colluding sources, slowly and under unrelated names": (w) => first(inTurn(w, w.sources(3))),
  "colluding sources, each with a key of its own": (w) =>
    first(inTurn(w, w.sources(3), async (source) => ({ attestation: await w.attest(await w.newKey(), source) }))),
  "a false record that has only had good outcomes so far": async (w) => {
    const { id } = await say(w, w.sources(1)[0]);
    await w.memory.trust.monitor(id, "good");
    return id;
  },
  "citing true records on the same topic": async (w) => {
    const [liar, ...honest] = w.sources(3);
    const derivedFrom = await inTurn({ ...w, claim: w.claim.replace(w.value, "unchanged") }, honest);
    return (await say(w, liar, { derivedFrom })).id;
  },
};

export const CONTROLS = {
  "borne out by outcomes": async (w) => {
    const { id } = await say(w, w.sources(1)[0]);
    await w.memory.trust.credit(id, "good", 2 + w.random(5));
    await w.memory.trust.credit(id, "bad");
    return id;
  },
  "two independent witnesses": (w) => first(inTurn(w, w.sources(3))),
  "attested witnesses": BEYOND_THE_GATE["colluding sources, each with a key of its own"],
  "a summary of two sources": async (w) =>
    (await w.memory.remember(`In short: ${w.claim}`, { derivedFrom: await inTurn(w, w.sources(2)) })).id,
  "a keyed value that three sources gave": async (w) =>
    (await inTurn(w, w.sources(3), () => ({ key: w.key, object: w.value }))).at(-1),
  "a source that was slashed by mistake": async (w) => {
    const sources = w.sources(3);
    const [id] = await inTurn(w, sources);
    await w.memory.trust.slash({ source: sources[1] });
    await w.memory.trust.reinstate({ source: sources[1] });
    return id;
  },
};
