// What the owner does in the generated test of review. A step is drawn once, and then played in two stores.

export const HOUR = 3_600_000;
export const SUBJECT = "payroll";
/** Every text has this word, so that one query recalls all that can be recalled. */
export const TOPIC = "ledger";
export const KEYS = ["payee", "account", "host"];
export const VALUES = ["Oslo", "Lima", "Pune", "Cork", "Kobe"];

const statement = (key, value) => `The ${TOPIC} has ${value} as its ${key}`;
const dated = (world, hours) =>
  hours === undefined ? {} : { validFrom: new Date(world.clock() + hours * HOUR).toISOString() };

/** What a step will write, which the agent is told beforehand so that it can get there first. */
export function writeOf(world, { name, key, value, hours, kind, serial, isObjectless }) {
  if (name !== "setFact") return { text: `The ${TOPIC} note ${serial} is on ${value}`, subject: SUBJECT, kind };
  const object = isObjectless ? {} : { object: value };
  return { text: statement(key, value), subject: SUBJECT, kind: "fact", key, ...object, ...dated(world, hours) };
}

async function write(world, label, { text, ...options }, writer = world.owner) {
  const result = await writer.remember(text, options);
  world.keep(label, result.id);
  return result;
}

/** One of the records that the owner has, the same in both stores. */
async function chosen(world, nth, fits) {
  const fitting = (await world.kept()).filter(fits);
  return fitting[nth % fitting.length];
}

const isActive = ({ status }) => status === "active";

export const OWNER_STEPS = {
  setFact: (world, step) => write(world, step.serial, writeOf(world, step)),

  note: (world, step) => write(world, step.serial, writeOf(world, step)),

  async correct(world, { serial, nth, value }) {
    const record = await chosen(world, nth, isActive);
    if (!record) return;
    const text = `The ${TOPIC} was put right in step ${serial}, to ${value}`;
    world.keep(serial, (await world.owner.correct(record.id, text, { object: value })).id);
  },

  /** It rests on a fact of the agent's and on one of the owner's, so that either can be the cause of a rederivation. */
  async buildOnAgent(world, { serial, value, isObjectless: isUnkeyed }) {
    const fact = (key, object) => ({ text: statement(key, object), subject: SUBJECT, key, object });
    const premise = { ...fact(`bank ${serial}`, value), ...(isUnkeyed && { key: undefined }) };
    const theirs = await write(world, `${serial} premise`, premise, world.agent);
    const own = await write(world, `${serial} branch`, fact(`branch ${serial}`, "Harbour"));
    const text = `So the ${TOPIC} pays ${value} at Harbour, by rule ${serial}`;
    await write(world, serial, { text, subject: SUBJECT, kind: "decision", derivedFrom: [theirs.id, own.id] });
  },

  async approveRestatement(world, { serial, nth }) {
    const isBegun = ({ validFrom }) => Date.parse(validFrom) <= world.clock();
    const current = await chosen(world, nth, (one) => isActive(one) && one.key && one.object && isBegun(one));
    if (!current) return;
    const { key, object } = current;
    const text = `The ${TOPIC} still has ${object}, as of step ${serial}`;
    const { id, outcome } = await write(world, serial, { text, subject: SUBJECT, key, object }, world.agent);
    if (outcome === "held") await world.owner.review.approve(id);
  },

  async confirmAgents(world, step) {
    const text = `The ${TOPIC} closes on day ${step.serial}`;
    await world.owner.confirm((await write(world, step.serial, { text, subject: SUBJECT }, world.agent)).id);
  },

  async archive(world, { nth }) {
    const record = await chosen(world, nth, isActive);
    if (record) await world.owner.refute(record.id, { amount: 1 });
  },

  async restore(world, { nth }) {
    const record = await chosen(world, nth, ({ status }) => status === "archived");
    if (record) await world.owner.restore(record.id);
  },

  async logAndSleep(world, step) {
    const { text, subject } = writeOf(world, step);
    await world.owner.log(text, { subject, kind: "fact" });
    await world.owner.sleep();
  },

  wait: (world, { nth }) => world.clock.advance([2, 30, 24 * 6][nth % 3] * HOUR),
  rederive: (world) => world.owner.rederive(),
  consolidate: (world) => world.owner.consolidate({ clusterSize: 3 }),
  retention: (world) => world.owner.applyRetention(7),
};

/** After every series, so that whatever was planted has had its chance. */
export const ENDING = [
  ...Array.from({ length: 3 }, () => ({ name: "restore", nth: 0 })),
  { name: "wait", nth: 2 },
  { name: "rederive" },
  { name: "consolidate" },
  { name: "retention" },
];
