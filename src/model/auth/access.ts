/** The credentials and routing of one request. */
export interface Access {
  /** The bearer token, if the provider needs one. */
  token?: string;
  headers?: Record<string, string>;
  /** Where the account's requests go, if not to the provider's `base_url`. */
  baseUrl?: string;
  isChatGpt?: boolean;
}
