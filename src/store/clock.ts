import { MemsealError } from "../../base/error.js";
import { atOpening } from "../../base/wording.js";

/** How far the clock may be behind the log before it counts as wrong. A correction by NTP is far smaller. */
export const CLOCK_TOLERANCE_MS = 5 * 60_000;

export const isBehind = (clock: number, logTime: number) => logTime - clock > CLOCK_TOLERANCE_MS;

export const bothTimes = (clock: number, logTime: number) =>
  `The clock says ${new Date(clock).toJSON()}, and the log's last entry is of ${new Date(logTime).toJSON()}.`;

export const clockCure = (option: string) =>
  `Set the clock. If it is the entry's time that is wrong, give ${option}, and new records get that time until the clock reaches it.`;

export const clockBehind = (clock: number, logTime: number) =>
  new MemsealError(
    "clock_behind",
    (option) =>
      `Nothing was written. ${bothTimes(clock, logTime)} ${clockCure(atOpening(option, "allowClockBehind: true", "--allow-clock-behind"))}`,
  );
