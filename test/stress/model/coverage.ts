// Which of the facade's methods the model has been compared with.

const allWith = (reason, methods) => Object.fromEntries(methods.map((method) => [method, reason]));

/** Each with the reason, and the test that covers it instead. */
export const NOT_MODELLED = {
  forModel: "It reads no state. test/guard/names.test.ts has it.",
  "imports.match": "Only the bridge calls it: test/migrate/bridge.test.ts",
  "imports.withholds": "Only the bridge calls it: test/migrate/bridge.test.ts",
  "keys.declareGone": "It reads no record. test/keys has it.",
  "keys.shred": "It needs a key provider, and changes no record. test/shutting/shred.test.ts has it.",
  "keys.useProvider": "It needs a key provider, and changes no record. test/shutting/shred.test.ts has it.",
  "pin.accept": "It needs an older copy of the store, which the model has not. test/keys/pin.test.ts has it.",
  "l3.reset": "It reads no record. test/anchor/destinations.test.ts has it.",
  "l3.credential": "It reads no record. test/anchor/credential.test.ts has it.",
  "l3.cosign": "It needs a witness, and reads no record. test/conformance runs it against litewitness.",
  "dependencies.proposals":
    "It is statistical, and needs hundreds of tasks. test/sleep/dependencies.test.ts measures it.",
  withLease: "A lease is a lock of the operating system, and no state of the store. See test/workflows/jobs.test.ts.",
  ...allWith("It reads no record. test/anchor/check.test.ts has it.", ["l3.check", "l3.destinations"]),
  events: "It reads no record. test/audit/events.test.ts has it.",
  proveSample: "It draws, and then proves as `prove` does. test/audit/sample.test.ts has it.",
  upkeep: "It only calls other methods. test/cli/upkeep.test.ts and test/year have it.",
  ...allWith("The model has one log. test/succession/owner.test.ts has it.", [
    "keys.makeSuccessorKey",
    "keys.succeed",
    "keys.endorse",
  ]),
  ...allWith("The model has no attestations. test/records/source-keys.test.ts has it.", [
    "sourceKeys.add",
    "sourceKeys.list",
    "sourceKeys.retract",
    "sourceKeys.revoke",
    "imports.takeKeys",
  ]),
  ...allWith("The model has no decisions. test/decisions and test/generated/erasure.test.ts have it.", [
    "decisions.get",
    "decisions.list",
    "decisions.record",
    "proveDecision",
  ]),
  ...allWith("The model has no register. test/requests and test/generated/erasure.test.ts have it.", [
    "requests.open",
    "requests.extend",
    "requests.refuse",
    "requests.close",
    "requests.list",
  ]),
};

const isGroup = (member) => member?.constructor === Object;

export const methodsOf = (group, prefix = "") =>
  Object.entries(group).flatMap(([name, member]) => {
    if (typeof member === "function") return `${prefix}${name}`;
    return isGroup(member) ? methodsOf(member, `${name}.`) : [];
  });

/** The same facade, which adds the name of each method that is called to `called`. */
export const watched = (group, called, prefix = "") =>
  Object.fromEntries(
    Object.entries(group).map(([name, member]) => {
      if (typeof member === "function") return [name, (...args) => called.add(`${prefix}${name}`) && member(...args)];
      return [name, isGroup(member) ? watched(member, called, `${name}.`) : member];
    }),
  );
