export const MODES = ["shadow", "assist", "prefer"] as const;
/** `shadow`: the old system answers. `assist`: both do. `prefer`: memseal does, and the old system fills in. */
export type BridgeMode = (typeof MODES)[number];

export interface Thresholds {
  /** How many paired queries a change of mode rests on (default: 50). */
  window?: number;
  /** The coverage at which `assist` begins (default: 0.6). */
  assistAt?: number;
  /** The coverage at which `prefer` begins (default: 0.9). */
  preferAt?: number;
}

/** Coverage must fall this far below a mode's threshold to leave it, so that the mode does not flap. */
const SLACK = 0.1;

/** The coverage of recent paired queries, and the mode that it calls for. It holds numbers, never a query. */
export class RecentCoverage {
  private shares: number[] = [];

  constructor(private readonly options: Required<Thresholds>) {}

  get pairs(): number {
    return this.shares.length;
  }

  get mean(): number | undefined {
    return this.pairs > 0 ? this.shares.reduce((sum, share) => sum + share) / this.pairs : undefined;
  }

  add(share: number): void {
    this.shares.push(share);
    if (this.pairs > this.options.window) this.shares.shift();
  }

  reset(): void {
    this.shares = [];
  }

  /** At most one step from `mode`, and none before the window is full. */
  next(mode: BridgeMode): BridgeMode {
    const { window, assistAt, preferAt } = this.options;
    const { mean } = this;
    if (mean === undefined || this.pairs < window) return mode;
    if (mode === "shadow") return mean >= assistAt ? "assist" : mode;
    if (mode === "prefer") return mean < preferAt - SLACK ? "assist" : mode;
    if (mean < assistAt - SLACK) return "shadow";
    return mean >= preferAt ? "prefer" : mode;
  }
}
