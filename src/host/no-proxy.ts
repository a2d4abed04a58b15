// Which hosts `NO_PROXY` exempts from every proxy.
import type { Env } from "./host.ts";

function isInSubnet(address: string, subnet: string): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [network = "", bits] = subnet.split("/");
  const version = isIP(address);
  if (!version || isIP(network) !== version || !(Number(bits) <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}

/** An entry is `*`, a subnet, or a name or address with an optional port. A name covers those below it. */
export function isExemptFromProxy(url: URL, env: Env): boolean {
  const host = url.hostname.replace(/^\[|[\].]$/g, "");
  const port = url.port || (/^(https|wss):/.test(url.protocol) ? "443" : "80");
  const entries = (env.no_proxy || env.NO_PROXY || "").toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => {
    if (/\/\d+$/.test(entry)) return isInSubnet(host, entry);
    const [, given = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    const name = given.replace(/^(\*?\.|\[)|[\].]$/g, "");
    return onlyPort === port && (name === "*" || host === name || host.endsWith(`.${name}`));
  });
}
