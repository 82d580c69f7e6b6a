/** Each switch that can weaken the guard, with the value at which strict mode holds it. */
const SAFE = { keepSecrets: false, echoGuard: true };

type Switches = Partial<typeof SAFE> & { strict?: boolean };

/** The settings that take effect, and the names of those that strict mode overruled. */
export function underStrictMode<Given extends Switches>(given: Given): { settings: Given; ignoredSwitches: string[] } {
  if (!given.strict) return { settings: given, ignoredSwitches: [] };
  const names = Object.keys(SAFE) as (keyof typeof SAFE)[];
  return {
    settings: { ...given, ...SAFE, strict: true },
    ignoredSwitches: names.filter((name) => (given[name] ?? SAFE[name]) !== SAFE[name]),
  };
}
