// What the OpenAPI document cannot say of the Python client. Users' programs rely on all of it, and a new operation
// needs none of it.

/** The operations whose methods `client.py` writes out, with the options that it takes as keywords of its own. */
export const BY_HAND = {
  get: [],
  forget: ["with_derived", "with_versions"],
  forget_subject: ["all_scopes", "skip_mentions"],
  verify: ["since"],
};

/** The inputs that take a `date` as well as a string. */
export const TIMES = ["as_of", "known_at", "received_at", "valid_from"];

/** A type without a name in TypeScript is named for where it stands, except these. */
export const RENAMED = {
  ContextResult: "PackedContext",
  ForgetOptions: "ErasureOptions",
  ForgetSubjectOptions: "SubjectErasureOptions",
  RememberManyRecordsItem: "NewRecord",
};

/** Types that several others use, and that have no name in the document. */
export function sharedTypes(schemas, options) {
  const ofBoth = Object.entries(options.recall.properties).filter(([name]) => name in options.context.properties);
  return {
    Origin: { type: "string", enum: schemas.MemoryRecord.properties.origin.enum },
    RememberOptions: options.remember,
    ErasureOptions: options.forget,
    _SearchOptions: { type: "object", properties: Object.fromEntries(ofBoth) },
  };
}

/** A class that has all the fields of one of these derives from it. */
export const BASES = ["MemoryRecord", "ForgetResult", "RememberOptions", "ErasureOptions", "_SearchOptions"];

/** It marks its required fields, where other classes mark their optional ones. */
export const MOSTLY_OPTIONAL = "MemoryRecord";

const ANY = "dict[str, Any]";
const TEXTS = "dict[str, str]";

/** Fields that are promised as a plain `str` or `dict`. An exact type could fail a user's type check. */
export const LOOSE = {
  ErasureOptions: { ground: "str" },
  ForgetResult: {
    look_alikes: `list[${TEXTS}]`,
    mentioned_with: `list[${TEXTS}]`,
    names_kept: `list[${TEXTS}]`,
    published: `list[${ANY}]`,
  },
  Hit: { explain: ANY, warrant: "str" },
  ListOptions: { kind: "str" },
  MemoryRecord: { attestation: ANY, kind: "str", policy: "str" },
  PackedContext: { citations: `list[${ANY}]`, omitted: `list[${TEXTS}]`, reason: "str", used: "dict[str, int]" },
  RememberOptions: { attestation: ANY, kind: "str" },
  Verification: { problems: `list[${ANY}]` },
  WriteResult: { policy: "str" },
  _SearchOptions: { gate: ANY, near: ANY, prefer: `list[${ANY}]`, weights: "dict[str, float]" },
};
