// A short exchange of JSON with a service. It has a time limit, and its failures never quote a secret.
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { bodyOf, httpRequest } from "../host/http.ts";
import { VERSION } from "../host/identity.ts";
import type { Caller } from "./auth/login.ts";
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
  signal?: AbortSignal;
  timeLimitMs?: number;
}

export interface JsonReply<T> {
  value: T;
  headers: Headers;
}

export function callerHeaders({ host, originator }: Caller): Record<string, string> {
  return { originator, "user-agent": `${originator}/${VERSION} (${host.platform}; x86_64) codEx` };
}

function encode(body: JsonCall["body"]): { type?: string; text?: string } {
  if (body instanceof URLSearchParams) return { type: "application/x-www-form-urlencoded", text: body.toString() };
  return body ? { type: "application/json", text: requestJson(body) } : {};
}

export async function callJson<T>(
  caller: Caller,
  { url, secrets = [], signal, timeLimitMs = TIME_LIMIT_MS, ...call }: JsonCall,
  schema: v.GenericSchema<unknown, T>,
): Promise<JsonReply<T>> {
  const { type, text: body } = encode(call.body);
  const headers = { accept: "*/*", ...callerHeaders(caller), ...(type && { "content-type": type }), ...call.headers };
  const deadline = AbortSignal.timeout(timeLimitMs);
  let response: Response | undefined;
  try {
    const either = signal ? AbortSignal.any([signal, deadline]) : deadline;
    response = await httpRequest(
      url,
      { method: body ? "POST" : "GET", headers, body, signal: either },
      caller.host.env,
    );
    const text = await bodyOf(response);
    if (!response.ok) throw httpFailure(response, withoutSecrets(text, secrets), url);
    const reply = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text || "null");
    if (reply.success) return { value: reply.output, headers: response.headers };
    const place = v.getDotPath(reply.issues[0]) ?? "its whole body";
    throw new ModelFailure("fatal", `${url.origin}${url.pathname} sent an unexpected reply (${place})`);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof UserError) throw error;
    if (deadline.aborted) throw new ModelFailure("stream", `${url.origin} did not answer in ${timeLimitMs / 1000} s`);
    throw transportFailure(error, url, response !== undefined);
  }
}
