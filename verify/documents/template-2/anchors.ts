// Where the owner says that the log's fingerprint was published.
import type { StatedAnchor } from "../formats.js";
import { type Content, counted, figure } from "../template-1/markup.js";
import { day, moment } from "./dates.js";
import { claim, code, lines, list, note, paragraph, section } from "./parts.js";

const SHOWN = 12;

export const PLACES = {
  folder: "in a folder",
  localnet: "on a private test network",
  devnet: "on Solana's public test network (devnet)",
  mainnet: "on Solana's public, permanent network (mainnet)",
};

const lineOf = ({ network, size, day: dated, block_time: time, transaction }: StatedAnchor) =>
  lines(
    [time ? moment(time) : day(dated), `, ${PLACES[network]}, for the log's first ${counted(size, "change")}.`],
    transaction && ["Transaction ", code(transaction)],
  );

/** `reach` says how much of what the page shows they cover. */
export const anchorSection = (anchors: StatedAnchor[], reach?: Content) =>
  section(
    claim("word", "Where the log was published"),
    paragraph(
      "The owner can publish a fingerprint of its log, called an anchor. Whoever holds one will notice if the log is rewritten afterwards.",
    ),
    anchors.length === 0
      ? paragraph("None covers this yet, so it rests on the owner's signature.")
      : [
          reach && paragraph(reach),
          list(anchors.slice(-SHOWN).map(lineOf)),
          anchors.length > SHOWN && note(`These are the newest ${SHOWN} of ${figure(anchors.length)}.`),
          note([
            "To check this file against them, choose their folder or network on the verifier page, or add ",
            code("--from DIR"),
            " or ",
            code("--network NAME"),
            " to the command.",
          ]),
        ],
  );
