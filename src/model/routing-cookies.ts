// The cookies by which ChatGPT keeps a client on one backend. They last as long as the process, go only to the origin
// that set them, and never include one that identifies an account.

const ROUTING_COOKIE = /^(__oailb|__cf\w+|_cfuvid|cf_\w+)=/;

export class RoutingCookies {
  private readonly byOrigin = new Map<string, Map<string, { pair: string; expiresAt: number }>>();

  headerFor({ origin }: URL): { cookie?: string } {
    const live = [...(this.byOrigin.get(origin)?.values() ?? [])].filter(({ expiresAt }) => expiresAt > Date.now());
    return live.length > 0 ? { cookie: live.map(({ pair }) => pair).join("; ") } : {};
  }

  keep({ origin }: URL, headers: Headers): void {
    const cookies = this.byOrigin.getOrInsert(origin, new Map());
    for (const line of headers.getSetCookie()) {
      const [pair = "", ...attributes] = line.split(/\s*;\s*/);
      const name = pair.match(ROUTING_COOKIE)?.[1];
      if (name) cookies.set(name, { pair, expiresAt: expiryOf(attributes) });
    }
  }
}

function expiryOf(attributes: string[]): number {
  const attribute = (name: string) =>
    attributes.find((each) => each.toLowerCase().startsWith(name))?.slice(name.length);
  const maxAge = Number.parseInt(attribute("max-age=") ?? "", 10);
  const expiry = Number.isNaN(maxAge) ? Date.parse(attribute("expires=") ?? "") : Date.now() + maxAge * 1000;
  return Number.isNaN(expiry) ? Number.POSITIVE_INFINITY : expiry;
}
