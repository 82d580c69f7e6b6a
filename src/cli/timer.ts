// A nightly command as systemd and cron take it. Each word reaches the program as it is.
import { badInput } from "../../base/error.js";
import { shellWord } from "../../base/wording.js";
import { printable } from "../guard/printable.js";

export const SCHEDULERS = ["systemd", "cron"] as const;

export interface Nightly {
  words: string[];
  hour: number;
  minute: number;
  /** Comments for whoever installs it. */
  notes: string[];
}

/** systemd expands `%` and `$` even between quotes. */
function systemdWord(word: string): string {
  if (/^[\w./=-]+$/.test(word)) return word;
  return `"${word.replace(/[\\"]/g, "\\$&").replace(/[%$]/g, "$&$&")}"`;
}

/** cron ends the command at a bare `%`, and some kinds halve `\\`. So a quote follows every backslash of the word. */
function cronWord(word: string): string {
  if (/^[\w./=-]+$/.test(word)) return word;
  const parts = word.split(/(?<=\\)/);
  return parts.map(shellWord).join("").replaceAll("%", "\\%");
}

function systemdUnits({ words, hour, minute }: Nightly): string {
  const time = [hour, minute].map((part) => String(part).padStart(2, "0")).join(":");
  return `# Save both files, and run: systemctl --user enable --now memseal-upkeep.timer
# To have it run while you are logged out: loginctl enable-linger

# ~/.config/systemd/user/memseal-upkeep.service
[Unit]
Description=memseal upkeep

[Service]
Type=oneshot
ExecStart=${words.map(systemdWord).join(" ")}

# ~/.config/systemd/user/memseal-upkeep.timer
[Timer]
OnCalendar=*-*-* ${time}
Persistent=true

[Install]
WantedBy=timers.target`;
}

const cronLine = ({ words, hour, minute }: Nightly) =>
  `# Add this line with: crontab -e\n${minute} ${hour} * * * ${words.map(cronWord).join(" ")}`;

export function timerText(scheduler: (typeof SCHEDULERS)[number], nightly: Nightly): string {
  // What is printed has such characters escaped, and would name another file.
  if (nightly.words.some((word) => /[\r\n\t]/.test(word) || printable(word) !== word)) {
    throw badInput("A timer cannot hold a path with a line break or another control character.");
  }
  const text = scheduler === "cron" ? cronLine(nightly) : systemdUnits(nightly);
  return [...nightly.notes.map((note) => `# ${note}`), text].join("\n");
}
