// The names of hosts, and the patterns that list them.
import type { HOST_PROTOCOLS } from "../../protocol/questions.ts";

export interface Target {
  /** The host, as `canonicalHost` spells it. */
  host: string;
  port: number;
  protocol: (typeof HOST_PROTOCOLS)[number];
}

/** Decides on the connections of one command. */
export interface HostGate {
  /** Resolves to why the host may not be reached, or to undefined if it may. It may ask the person first. */
  refusalOf(target: Target): Promise<string | undefined>;
  /** The gate is told why a connection was not made, which many programs do not print. */
  report(problem: string): void;
}

/** One spelling for each host: lower case, ASCII, no final dot, and an address in its usual form, without brackets. */
export function canonicalHost(given: string): string | undefined {
  const bare = given.replace(/^\[(.*)\]$/, "$1");
  if (/[\s/?#@\\%]/.test(bare)) return undefined;
  const host = URL.parse(`http://${bare.includes(":") ? `[${bare}]` : bare}`)?.hostname.replace(/^\[|\]$|\.$/g, "");
  return host && /^[\w:-]+(\.[\w-]+)*$/.test(host) ? host : undefined;
}

/** People write a port after a name, which a list of hosts has no use for. */
const nameIn = (pattern: string): string | undefined =>
  canonicalHost(pattern.trim().replace(/^([^:]+|\[.*\]):\d+$/, "$1"));

export function isNamedIn(patterns: string[], host: string): boolean {
  return patterns.some((pattern) => nameIn(pattern) === host);
}

export function isListedIn(patterns: string[], host: string): boolean {
  return patterns.some((pattern) => {
    const [, stars, domain = pattern] = /^(\*\*?)\.(.+)$/.exec(pattern) ?? [];
    // Any other wildcard is a glob, as in `*` and `cdn-*.example.com`.
    if (/[*?]/.test(domain)) return new Bun.Glob(pattern.toLowerCase()).match(host);
    const name = nameIn(domain);
    return (stars !== "*" && host === name) || (stars !== undefined && host.endsWith(`.${name}`));
  });
}
