// What a verdict tells of a file, beside its claims. Nothing is decided here.
import type { Entry, RecordStatus } from "../core/entry.js";

/** What is known of an attestation that holds. */
export interface Attested {
  key: string;
  /** The time that was signed, the origin of the store that it was signed for, and the record that it corrects. */
  at: string | null;
  store: string | null;
  corrects: string | null;
  for_other_store: boolean;
  /** The owner's word. */
  compromised: boolean;
}

type Digest = { salt: string; digest: string };

export type Deadline = "met" | "not_proven" | "late";

/** Each request counts as one of `met`, `not_proven` and `late`, whether or not it is `open`. */
export interface RegisterFacts {
  requests: number;
  open: number;
  met: number;
  not_proven: number;
  late: number;
  housekeeping: number;
  /** The file's whole log was replayed, and the file opens every step that the anchors hold. */
  complete: boolean;
  deadlines: {
    request_id: string;
    scope_token: string | null;
    status: "open" | "extended" | "refused" | "closed";
    due_by: string | null;
    deadline: Deadline;
  }[];
}

/** Which members it has depends on `kind`. A file that failed may have no other. */
export interface FileFacts {
  kind: "checkpoint" | "tlog-proof" | "report" | "disclosure" | "certificate" | "decision";
  /** The file's own signed checkpoint. */
  checkpoint?: string;
  /** The owner's word, in sentences. */
  shows?: string[];

  /** Of a proof. */
  entry?: Entry;

  /** Of a disclosure. `body` is null once the record is erased. */
  record?: {
    id: string;
    seq: number;
    day: string;
    derived_from: string[];
    body: Record<string, unknown> | null;
    attested_by: string | null;
    tombstone: { seq: number; day: string } | null;
  };
  attestation?: Attested | null;
  /** The record's status by the end of the replayed receipts. */
  replayed_status?: RecordStatus | "forgotten";

  /** Of a decision's proof. */
  decision?: {
    id: string;
    record: string;
    seq: number;
    at: string;
    scope: string;
    subject: string | null;
    agent: string | null;
    size: number;
    used: Pick<NonNullable<FileFacts["record"]>, "id" | "seq" | "day" | "body" | "tombstone">[];
    reply: {
      record: string;
      seq: number;
      at: string;
      model: string | null;
      input: Digest | null;
      output: Digest | null;
    } | null;
  };

  /** Of a report or a certificate of version 2. */
  register?: RegisterFacts;

  /** Of a certificate. */
  request_id?: string;
  /** A certificate's erased records, or how many a report counts. */
  records?: string[] | number;

  /** Of a report. */
  size?: number;
  root?: string;
  tombstones?: number;
  requests?: number;
  parties?: number;
  complete?: "replayed" | "by_signers_count";
  anchored_size?: number;
  older_than_newest_anchor?: boolean;
}
