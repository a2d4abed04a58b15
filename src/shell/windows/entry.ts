// What the helper is told. It travels in the helper's environment, the one channel that a terminal leaves free. The
// command's own variables go by other names there, so that none of them can steer the helper.
import type { Env } from "../../host/host.ts";
import type { Confinement } from "../../sandbox/windows/plan.ts";
import type { Variables } from "../environment.ts";

export interface HelperEntry {
  argv: string[];
  cwd: string;
  env: Variables;
  /** The process id of codEx. */
  parent: number;
  /** Whether the command has streams and a console of its own, rather than those of codEx. */
  isCaptured: boolean;
  keepsErrorsApart: boolean;
  confinement: Confinement | undefined;
  /** The folder that records which permissions have been set. */
  receipts: string;
}

const GIVEN = "CODEX_GIVEN_";

export function writeEntry({ env, ...rest }: HelperEntry): Variables {
  const given = Object.entries(env).map(([name, value]) => [GIVEN + name, value]);
  return { ...Object.fromEntries(given), CODEX_ENTRY: JSON.stringify(rest) };
}

export function readEntry(own: Env): HelperEntry {
  const given = Object.entries(own).filter(([name]) => name.startsWith(GIVEN));
  const env = Object.fromEntries(given.map(([name, value]) => [name.slice(GIVEN.length), value]));
  return { ...JSON.parse(own.CODEX_ENTRY ?? ""), env };
}
