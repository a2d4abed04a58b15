// Connects to a host for a sandboxed command. The address that was checked is the one that is dialled, so a name
// cannot be pointed at the machine's own network in between.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { BlockList, connect, isIP, isIPv6, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { connect as connectWithTls } from "node:tls";
import type { HostFilter } from "../../config/config.ts";
import { UserError } from "../../host/errors.ts";
import type { Env } from "../../host/host.ts";
import { proxyOf } from "../../host/http.ts";
import { type ProxyRequest, takeHead } from "./handshake.ts";
import { canonicalHost, isListedIn, isNamedIn, type Target } from "./hosts.ts";

/** The filter, or the person, does not let a command reach a host. */
export class HostRefused extends UserError {}

const PRIVATE_RANGES = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8`;

const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

/** The machine's own addresses count, even if they are public. */
function isPrivate(address: string): boolean {
  const list = new BlockList();
  for (const [network = "", bits] of PRIVATE_RANGES.split(/\s+/).map((range) => range.split("/"))) {
    list.addSubnet(network, Number(bits), familyOf(network));
    // A NAT64 gateway leads from this prefix to IPv4.
    if (!isIPv6(network)) list.addSubnet(`64:ff9b::${network}`, 96 + Number(bits), "ipv6");
  }
  for (const own of Object.values(networkInterfaces()).flat())
    if (own) list.addAddress(own.address, familyOf(own.address));
  return list.check(address, familyOf(address));
}

function checkAddress(given: string, host: string, { allowed, denied }: HostFilter): void {
  const address = canonicalHost(given) ?? given;
  const subject = host === address ? host : `${host} is at ${address}, which`;
  if (isListedIn(denied, address)) throw new HostRefused(`${subject} is denied by the list of hosts.`);
  if (!isPrivate(given) || isNamedIn(allowed, host) || isNamedIn(allowed, address)) return;
  throw new HostRefused(`${subject} is a private address, and so needs an entry of its own in the list of hosts.`);
}

/** An address needs no lookup, so it can be refused before the person is asked in vain. */
export function checkIfAddress({ host }: Target, filter: HostFilter): void {
  if (isIP(host)) checkAddress(host, host, filter);
}

function writeHead(socket: Socket, line: string, headers: string[]): void {
  socket.write(`${[line, ...headers].join("\r\n")}\r\n\r\n`, "latin1");
}

function writeRequest(socket: Socket, plain: ProxyRequest["plain"], origin = "", more: string[] = []): Socket {
  if (plain) writeHead(socket, `${plain.method} ${origin}${plain.path} ${plain.version}`, [...more, ...plain.headers]);
  return socket;
}

/**
 * Plain HTTP is sent with its whole address, since many proxies refuse a tunnel to port 80. A request of unknown length
 * needs the tunnel, or what follows it could ask the proxy for another host.
 */
async function dialThrough(
  proxy: URL,
  url: URL,
  { target, plain }: ProxyRequest,
  signal: AbortSignal,
): Promise<Socket> {
  const isSecure = proxy.protocol === "https:";
  const options = { host: canonicalHost(proxy.hostname), port: Number(proxy.port || (isSecure ? 443 : 80)), signal };
  const socket = isSecure ? connectWithTls(options) : connect({ ...options, allowHalfOpen: true });
  await once(socket, isSecure ? "secureConnect" : "connect");
  const credentials = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
  const authorization = proxy.username ? [`Proxy-Authorization: Basic ${credentials}`] : [];
  if (plain?.bodyBytes !== undefined) return writeRequest(socket, plain, url.origin, authorization);
  const authority = `${url.hostname}:${target.port}`;
  writeHead(socket, `CONNECT ${authority} HTTP/1.1`, [`Host: ${authority}`, ...authorization]);
  const status = (await takeHead(socket)).split(" ")[1];
  if (status === "200") return writeRequest(socket, plain);
  socket.destroy();
  throw new UserError(`The machine's own proxy answered ${Number(status)}.`);
}

/** Connects, and sends the head of a plain request. `signal` ends the connection, made or not. */
export async function dial(request: ProxyRequest, filter: HostFilter, env: Env, signal: AbortSignal): Promise<Socket> {
  const { target, plain } = request;
  const { host, port } = target;
  const url = new URL(`${plain ? "http" : "https"}://${isIPv6(host) ? `[${host}]` : host}:${port}`);
  const upstream = proxyOf(url, env);
  // Behind a proxy, the machine itself may be unable to look up outside names.
  const addresses = await lookup(host, { all: true }).catch((error) => (upstream ? [] : Promise.reject(error)));
  for (const { address } of addresses) checkAddress(address, host, filter);
  if (upstream) return dialThrough(upstream, url, request, signal);
  const socket = connect({
    ...{ host, port, signal, allowHalfOpen: true, noDelay: true, autoSelectFamily: true },
    lookup: (_name, _options, done) => done(null, addresses),
  });
  await once(socket, "connect");
  return writeRequest(socket, plain);
}
