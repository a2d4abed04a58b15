// The client for JSON over HTTP. Its failures never quote a secret.
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { bodyOf, httpRequest } from "../host/http.ts";
import { VERSION } from "../host/identity.ts";
import type { Access } from "./auth/access.ts";
import type { LoginContext } from "./auth/login.ts";
import { httpFailure, ModelFailure, transportFailure, withoutSecrets } from "./failures.ts";
import { requestJson } from "./wires/request-json.ts";

const TIME_LIMIT_MS = 30_000;

export interface JsonCall {
  url: URL;
  headers?: Record<string, string>;
  /** With a body, the call is a POST. */
  body?: object | URLSearchParams;
  /** What the request holds that no message may repeat. */
  secrets?: (string | undefined)[];
  sign?: Access["sign"];
  signal?: AbortSignal;
  timeLimitMs?: number;
}

export interface JsonReply<T> {
  value: T;
  headers: Headers;
}

export function callerHeaders({ host, originator }: LoginContext): Record<string, string> {
  return { originator, "user-agent": `${originator}/${VERSION} (${host.platform}; x86_64) codEx` };
}

function encode(body: JsonCall["body"]): { type?: string; text?: string } {
  if (body instanceof URLSearchParams) return { type: "application/x-www-form-urlencoded", text: body.toString() };
  return body ? { type: "application/json", text: requestJson(body) } : {};
}

/** Resolves to a successful response, whose body is unread. It has no time limit but the signal's. */
export async function sendJson(caller: LoginContext, call: JsonCall, signal: AbortSignal): Promise<Response> {
  const { url, secrets = [] } = call;
  const { type, text: body } = encode(call.body);
  const headers = { accept: "*/*", ...callerHeaders(caller), ...(type && { "content-type": type }), ...call.headers };
  const request = { method: body ? "POST" : "GET", headers, body, signal } as const;
  const response = await httpRequest(url, call.sign ? await call.sign(url, request) : request, caller.host.env).catch(
    (error: unknown) => {
      throw signal.aborted || error instanceof UserError ? error : transportFailure(error, url, false);
    },
  );
  if (response.ok) return response;
  throw httpFailure(response, withoutSecrets(await bodyOf(response), secrets), url);
}

export async function callJson<T>(
  caller: LoginContext,
  call: JsonCall,
  schema: v.GenericSchema<unknown, T>,
): Promise<JsonReply<T>> {
  const { url, signal, timeLimitMs = TIME_LIMIT_MS } = call;
  const deadline = AbortSignal.timeout(timeLimitMs);
  try {
    const response = await sendJson(caller, call, signal ? AbortSignal.any([signal, deadline]) : deadline);
    const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), (await bodyOf(response)) || "null");
    if (reply.success) return { value: reply.output, headers: response.headers };
    const place = v.getDotPath(reply.issues[0]) ?? "its whole body";
    throw new ModelFailure("fatal", `${url.origin}${url.pathname} sent an unexpected reply (${place})`);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof UserError) throw error;
    if (deadline.aborted) throw new ModelFailure("stream", `${url.origin} did not answer in ${timeLimitMs / 1000} s`);
    throw transportFailure(error, url, true);
  }
}
