// A box whose scripted model also plays OpenAI's sign-in service and ChatGPT's backend.
import { Box } from "./box.ts";
import { httpError, ScriptedModel } from "./model.ts";
import { certify } from "./network.ts";

export const CHECK = "/backend-api/wham/accounts/check";
export const MODELS = "/backend-api/codex/models";
export const WHOAMI = "/v1/user-auth-credential/whoami";

export const jwt = (claims) =>
  [{ alg: "none" }, claims, "signature"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");

export const idToken = (id = "acct") =>
  jwt({
    email: "me@example.com",
    "https://api.openai.com/auth": { chatgpt_account_id: id, chatgpt_plan_type: "plus", chatgpt_user_id: "user" },
  });

/** As long as a real one, which is longer than an error message may be. */
export const accessToken = (seconds = 3600) =>
  jwt({ exp: Math.floor(Date.now() / 1000) + seconds, id: crypto.randomUUID(), scope: "s".repeat(1200) });

export class ChatGptBox extends Box {
  /** The one refresh token that works. */
  refreshToken = "refresh-token-0";
  authPath = `${this.codexHome}/auth.json`;

  constructor(options) {
    super(options);
    const { origin } = this;
    Object.assign(this.env, { CODEX_APP_SERVER_LOGIN_ISSUER: origin, CODEX_AUTHAPI_BASE_URL: origin });
    this.routeTo("NO_CONSTRAINT", "NO_CONSTRAINT");
    Object.assign(this.model.routes, {
      "/oauth/token": (body) => this.issue(body),
      "/oauth/revoke": {},
      "/api/accounts/deviceauth/usercode": { device_auth_id: "device", user_code: "ABCD-1234", interval: "0.02" },
      "/api/accounts/deviceauth/token": { authorization_code: "granted-code", code_verifier: "device-verifier" },
      [WHOAMI]: {
        email: "me@example.com",
        chatgpt_user_id: "user",
        chatgpt_account_id: "acct",
        chatgpt_plan_type: "plus",
        chatgpt_account_is_fedramp: false,
      },
    });
  }

  get origin() {
    return this.model.server.url.origin;
  }

  configure({ config = "", model = "gpt-5.5" } = {}) {
    const backend = `${this.origin}/backend-api`;
    const urls = [`chatgpt_base_url = "${backend}/"`, `openai_base_url = "${backend}/codex"`];
    this.write(`${this.codexHome}/config.toml`, [model ? `model = "${model}"` : "", ...urls, config].join("\n"));
  }

  routeTo(workspace_backend_origin, account_routing_override) {
    this.model.routes[CHECK] = { accounts: [{ id: "acct", workspace_backend_origin, account_routing_override }] };
  }

  /** Gives the account a backend of its own, which has to speak https. */
  async routeToBackend(region) {
    const backend = new ScriptedModel({ tls: await certify(this) });
    this.routeTo(backend.server.url.origin, region);
    return backend;
  }

  issue({ grant_type, refresh_token }) {
    if (grant_type.endsWith("token-exchange")) return { access_token: "sk-exchanged" };
    const isRefresh = grant_type === "refresh_token";
    if (isRefresh && refresh_token !== this.refreshToken) {
      return httpError(401, { code: "refresh_token_reused", message: `${refresh_token} was used` });
    }
    this.refreshToken = `refresh-token-${this.model.requestsTo("/oauth/token").length}`;
    return {
      id_token: isRefresh ? undefined : idToken(),
      access_token: accessToken(),
      refresh_token: this.refreshToken,
    };
  }

  /** Stores a sign-in as Codex does. */
  signIn(tokens = {}, more = {}) {
    const usual = {
      id_token: idToken(),
      access_token: accessToken(),
      refresh_token: this.refreshToken,
      account_id: "acct",
    };
    const file = { auth_mode: "chatgpt", OPENAI_API_KEY: null, tokens: { ...usual, ...tokens } };
    this.write(this.authPath, JSON.stringify({ ...file, last_refresh: new Date().toISOString(), ...more }));
    return this;
  }

  get auth() {
    return JSON.parse(this.read(this.authPath));
  }

  get refreshes() {
    return this.model.requestsTo("/oauth/token").filter(({ body }) => body.grant_type === "refresh_token");
  }
}
