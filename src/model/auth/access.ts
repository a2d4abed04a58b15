import type { HttpRequest } from "../../host/http.ts";

/** The credentials and routing of one request. */
export interface Access {
  /** The bearer token, if the provider needs one. */
  token?: string;
  headers?: Record<string, string>;
  /** Where the account's requests go, if not to the provider's `base_url`. */
  baseUrl?: string;
  isChatGpt?: boolean;
  /** Adds a signature, for a provider that takes one in place of a token. */
  sign?(url: URL, request: HttpRequest): Promise<HttpRequest>;
  /** The keys behind the signature, by the names of their variables. */
  signingKeys?: Record<string, string | undefined>;
}

/** What no message may repeat. */
export function secretsOf({ token, signingKeys = {} }: Access): (string | undefined)[] {
  return [token, ...Object.values(signingKeys)];
}
