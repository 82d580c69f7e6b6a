// The rules of versions as plainly as they can be written: every decision opens every record of the store.

import { canonicalJson, isoTime } from "../../src/ledger/entry.js";
import { isPersonal } from "../../src/records/kinds.js";
import { descendantsOf } from "../../src/records/lineage.js";
import { linkedVersion, loadAll } from "../../src/records/load.js";
import { isAdmitted, isCurrent, isRetired, statusAt, validFrom, validTo, valueIn } from "../../src/records/model.js";
import { fallsWithParents, isOwners } from "../../src/records/review/protection.js";

const sameIn = (names, left, right) => names.every((name) => left[name] === right[name]);
const keeperOf = (content) => (content.private ? content.agent : undefined);
const isClaim = (content) => (content.session ?? content.valid_from ?? content.collection) === undefined;
const fellWhileHeld = (record) =>
  record.state.status === "invalidated" && record.state.policy === undefined && validTo(record) <= validFrom(record);

export function exhaustive({ store, settings }) {
  const now = store.now();
  const all = loadAll(
    store,
    [...store.catalog.records()].map(({ seq }) => seq),
  );
  const successorOf = (version) => linkedVersion(store, version, version.state.superseded_by);
  const wasReplaced = ({ state }, to) =>
    (state.status === "superseded" || state.superseded_by !== undefined) && to <= now;

  const versionsOf = (fact) =>
    all
      .filter(
        ({ body }) =>
          sameIn(["scope", "subject", "collection", "key"], body, fact) && keeperOf(body) === keeperOf(fact),
      )
      .filter((version) => isAdmitted(version) && !isRetired(version) && !fellWhileHeld(version))
      .sort((a, b) => validFrom(a) - validFrom(b) || validTo(a) - validTo(b) || a.seq - b.seq);

  const latestOf = (versions) =>
    versions.findLast((version) => isCurrent(version, now)) ??
    versions.findLast((version) => validFrom(version) <= now);

  function anyProtected(records) {
    const below = loadAll(
      store,
      descendantsOf(
        store,
        records.map(({ seq }) => seq),
      ),
    );
    const resting = below.filter((record) => isAdmitted(record) && !isRetired(record) && !fallsWithParents(record));
    return [...records, ...resting].some((record) => isOwners(record) || isPersonal(record.body));
  }

  function ownerDecided(version) {
    const successor = successorOf(version);
    if (!successor) return isOwners(version);
    return isOwners(successor) && (isOwners(version) || successor.state.policy === "correction");
  }

  /** The records that stand, and that the same write made. */
  const standingRepeats = (content, parentIds) =>
    all.filter(
      (record) =>
        sameIn(["scope", "subject", "session", "valid_from", "text"], record.body, content) &&
        sameIn(["source", "key", "object", "collection", "private"], record.body, content) &&
        keeperOf(record.body) === keeperOf(content) &&
        canonicalJson(record.body.meta ?? {}) === canonicalJson(content.meta ?? {}) &&
        `${store.catalog
          .parents(record.seq)
          .map(({ id }) => id)
          .sort()}` === `${parentIds.toSorted()}` &&
        (statusAt(record, now) === "active" || (content.valid_from && record.state.policy === "keyed_backfill")),
    );

  const retired = (policy, from, inFavourOf) => ({
    state: { status: "superseded", policy, superseded_by: inFavourOf?.id, valid_to: isoTime(from) },
    from,
    outdated: [],
    meets: [],
  });

  function placeUnkeyed({ content, from, isOwners: byOwner }) {
    const stands = { state: { status: "active" }, from, outdated: [], meets: [] };
    const lastWord = all.findLast((copy) => {
      const { body, state } = copy;
      if (!sameIn(["scope", "subject", "text"], body, content) || body.collection || body.private) return false;
      const isMeant = isClaim(body) || body.reaffirm || body.key !== undefined || body.corrects !== undefined;
      return (!byOwner || ownerDecided(copy)) && isAdmitted(copy) && (isMeant || state.superseded_by);
    });
    const correction = isClaim(content) && settings.echoGuard !== false && lastWord && successorOf(lastWord);
    if (correction?.state?.policy !== "correction") return stands;
    return content.reaffirm ? { ...stands, meets: [correction] } : retired("echo_guard", from, correction);
  }

  function insert(versions, { content, from }, policy, replaces = versions.findLast((old) => validFrom(old) <= from)) {
    const next = versions.find((version) => validFrom(version) > from);
    const oldValue = replaces && valueIn(replaces.body);
    const changesValue = policy !== "keyed_backfill" && oldValue !== undefined && oldValue !== valueIn(content);
    const ending = { superseded_by: next?.id, valid_to: next && isoTime(validFrom(next)) };
    return {
      state: { status: next ? "superseded" : "active", policy, supersedes: replaces?.id, ...ending },
      from,
      replaces,
      outdated: changesValue ? versions.filter((old) => validFrom(old) <= from && valueIn(old.body) === oldValue) : [],
      meets: versions,
    };
  }

  function placeAmong(newcomer, versions) {
    const { content, from, corrected, isOwners: byOwner } = newcomer;
    const current = versions.findLast((version) => isCurrent(version, now));
    const hasValue = (version) => valueIn(version.body) === valueIn(content);
    const replaced = versions.filter((version) => hasValue(version) && wasReplaced(version, validTo(version)));
    const goesBack = replaced.length > 0 && !(current && hasValue(current));
    const goesBackFrom = goesBack ? latestOf(versions)?.id : undefined;
    if (corrected) {
      const slot = insert(versions, newcomer, "correction", corrected);
      const outdated = [corrected, ...slot.outdated.filter(({ seq }) => seq !== corrected.seq)];
      return { ...slot, goesBackFrom, meets: [corrected, ...versions], outdated };
    }
    const dropsObject = content.object === undefined && current?.body.object !== undefined;
    if (dropsObject && (isOwners(current) || !byOwner)) return retired("objectless_guard", from, current);
    const bars = (old) => !byOwner || (ownerDecided(old) && !(content.valid_from && from > validTo(old)));
    const isGuarded = goesBack && !content.reaffirm && settings.echoGuard !== false;
    if (isGuarded && replaced.some(bars)) return retired("echo_guard", from, current);
    if (current && from < validFrom(current)) return insert(versions, newcomer, "keyed_backfill");
    return { ...insert(versions, newcomer, goesBack && content.reaffirm ? "keyed_reaffirm" : "keyed"), goesBackFrom };
  }

  function overtakenBy({ from, isOwners: byOwner }, versions) {
    const later = byOwner ? versions.filter((version) => validFrom(version) > from) : [];
    const next = later.find((version) => anyProtected([version]));
    if (!next) return later;
    return validFrom(next) <= now ? [] : later.slice(0, later.indexOf(next));
  }

  function place(asked) {
    const { content, corrected } = asked;
    if (content.key === undefined && !corrected) return placeUnkeyed(asked);
    const earliest = corrected && content.key !== undefined ? validFrom(corrected) : -Infinity;
    const newcomer = { ...asked, from: Math.max(asked.from, earliest) };
    const versions = content.key === undefined ? [corrected] : versionsOf(content);
    const overtaken = overtakenBy(newcomer, versions);
    const placement = placeAmong(
      newcomer,
      versions.filter((version) => !overtaken.includes(version)),
    );
    return isRetired(placement) ? placement : { ...placement, overtaken, takesOverLater: newcomer.from > now };
  }

  /** What a revert may bring back, in the order that it would. */
  function earlierValues(fact) {
    const versions = versionsOf(fact);
    const current = latestOf(versions);
    if (!current) return [];
    const chain = new Set();
    const before = ({ state }) => versions.find(({ id }) => id === state.supersedes);
    for (let old = before(current); old && !chain.has(old); old = before(old)) chain.add(old);
    return [...new Set([...chain, ...versions.slice(0, versions.indexOf(current)).reverse()])].filter(
      (old) => old.state.status === "superseded" && valueIn(old.body) !== valueIn(current.body),
    );
  }

  return { all, place, anyProtected, standingRepeats, earlierValues };
}
