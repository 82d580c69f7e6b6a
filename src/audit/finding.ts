export interface Finding {
  check: string;
  /** A `note` is about something that was never set up, or cannot be mended. It does not fail the diagnosis. */
  level: "ok" | "note" | "warning";
  message: string;
  mend?: string;
}
