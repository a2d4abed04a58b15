// The one way out to the network: through the user's proxy, trusting their CA, and never along a redirect.
import { ofetch } from "ofetch";
import { UserError } from "./errors.ts";
import { decodeText, readText } from "./files.ts";
import type { Env } from "./host.ts";
import { isExemptFromProxy } from "./no-proxy.ts";

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal: AbortSignal;
}

const MAX_BODY_MB = 32;
export const MAX_STREAM_MB = 256;

export const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The user's proxy for an address. Left to itself, Bun would send loopback through it, and bypass a SOCKS proxy in silence. */
export function proxyOf(url: URL, env: Env): URL | undefined {
  if (LOOPBACK.test(url.hostname) || isExemptFromProxy(url, env)) return undefined;
  const names = [`${url.protocol.slice(0, -1)}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  const name = names.find((candidate) => env[candidate]);
  const given = name && env[name];
  if (!given) return undefined;
  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") return proxy;
  const kind = proxy?.protocol.startsWith("socks") ? "a SOCKS proxy" : "no usable address";
  throw new UserError(`${name} names ${kind}, and codEx can use only HTTP and HTTPS proxies.`);
}

const withoutSpace = (certificate: string): string => certificate.replace(/\s/g, "");

async function trustCustomAuthority(env: Env): Promise<void> {
  const path = env.CODEX_CA_CERTIFICATE;
  if (!path) return;
  const certificates = readText(path).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) throw new UserError(`CODEX_CA_CERTIFICATE names ${path}, which holds no PEM certificate.`);
  const tls = await import("node:tls");
  const trusted = tls.getCACertificates();
  const known = new Set(trusted.map(withoutSpace));
  const missing = certificates.filter((certificate) => !known.has(withoutSpace(certificate)));
  if (missing.length > 0) tls.setDefaultCACertificates([...trusted, ...missing]);
}

function toHeaders(given: Record<string, string>): Headers {
  const headers = new Headers();
  for (const [name, value] of Object.entries(given)) {
    try {
      headers.set(name, value);
    } catch {
      // The runtime's own message would quote the value, which may be a secret.
      throw new UserError(
        `The header "${name}" cannot be sent: its name or value holds a character that HTTP forbids.`,
      );
    }
  }
  return headers;
}

/** Readies any request, a WebSocket's too: the user's CA is trusted, the headers are checked and the proxy is chosen. */
export async function prepareRoute(
  url: URL,
  headers: Record<string, string>,
  env: Env,
): Promise<{ headers: Headers; proxy: string | undefined }> {
  if (url.protocol === "https:") await trustCustomAuthority(env);
  return { proxy: proxyOf(url, env)?.href, headers: toHeaders(headers) };
}

/** Resolves for any status, with the body unread. There is no time limit but the signal's. */
export async function httpRequest(url: URL, request: HttpRequest, env: Env): Promise<Response> {
  const { headers, proxy } = await prepareRoute(url, request.headers, env);
  const bunOptions: BunFetchRequestInit = { proxy: proxy ?? false, timeout: false };
  try {
    return await ofetch.raw(url.href, {
      ...(bunOptions as object),
      ...request,
      headers,
      redirect: "manual",
      responseType: "stream",
      ignoreResponseError: true,
      retry: 0,
    });
  } catch (error) {
    // ofetch's wrapper quotes the whole URL, whose query may hold a key.
    throw error instanceof Error && error.cause ? error.cause : error;
  }
}

/** Returns a function to call with each chunk of a body, which throws once the total passes the limit. */
export function sizeGuard({ url }: Response, maxMb: number = MAX_STREAM_MB): (chunk: Uint8Array) => Uint8Array {
  let size = 0;
  return (chunk) => {
    size += chunk.length;
    if (size <= maxMb * 2 ** 20) return chunk;
    throw new UserError(`${new URL(url).origin} sent over ${maxMb} MB in one reply, which is the limit.`);
  };
}

export async function bodyOf(response: Response): Promise<string> {
  return decodeText(Buffer.concat(await Array.fromAsync(response.body ?? [], sizeGuard(response, MAX_BODY_MB))));
}

/** The milliseconds that a Retry-After header asks for. */
export function waitAskedBy(headers: Headers): number | undefined {
  const value = headers.get("retry-after") ?? "";
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
