import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { Box } from "../../support/box.ts";
import { isInstalled, startKeyring } from "../../support/keyring.ts";
import { guardedServer, IN_FILE, signingIn, use } from "../../support/mcp.ts";

const authStatus = async (box) => JSON.parse((await box.run(["mcp", "list", "--json"])).stdout)[0].auth_status;
const look = (box, status = 0) =>
  box.turn([[use("web", "look")]], { args: ["-c", "mcp_servers.web.required=true"], status });

test("with the store disabled, a stored sign-in is neither used nor removed, and no new one is begun", async () => {
  const box = new Box({ config: IN_FILE });
  await signingIn(box, ["add", "web", "--url", guardedServer(box).url]);
  const disabled = ["-c", "mcp_oauth_credentials_store=disabled", "mcp"];
  expect((await box.run([...disabled, "list", "--json"])).stdout).toContain("not_logged_in");
  expect((await box.run([...disabled, "login", "web"], { status: 1 })).stderr).toContain('is "disabled"');
  await box.run([...disabled, "logout", "web"]);
  expect([await authStatus(box), box.model.requestsTo("/register").length]).toEqual(["o_auth", 1]);
});

async function signInUseAndSignOut(box, whileSignedIn) {
  const server = guardedServer(box);
  expect((await signingIn(box, ["add", "web", "--url", server.url])).stdout).toContain("Signed in");
  expect(await authStatus(box)).toBe("o_auth");
  server.isExpired = true;
  await Promise.all([look(box), look(box)]);
  expect(server.serial).toBe(2);
  await look(box);
  expect(box.outputs[0]).toContain("seen");
  whileSignedIn(server);
  await box.run(["mcp", "logout", "web"]);
  expect(await authStatus(box)).toBe("not_logged_in");
  expect((await look(box, 1)).stderr).toContain("codex mcp login web");
}

test("a sign-in is kept privately in Codex's format, and two runs at once refresh it once", async () => {
  const box = new Box({ config: IN_FILE });
  const path = `${box.codexHome}/.credentials.json`;
  await signInUseAndSignOut(box, ({ url }) => {
    const key = `web|${Bun.SHA256.hash(`{"type":"http","url":"${url}","headers":{}}`, "hex").slice(0, 16)}`;
    expect(JSON.parse(box.read(path))).toMatchObject({ [key]: { server_url: url, refresh_token: "refresh-2" } });
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });
});

test.if(!!isInstalled)("by default it goes to the keyring", async () => {
  const box = new Box({ config: 'cli_auth_credentials_store = "keyring"' });
  await startKeyring(box);
  await signInUseAndSignOut(box, () => expect(box.has(`${box.codexHome}/.credentials.json`)).toBe(false));
});

test("a callback with another state is turned away, and a refusal is told", async () => {
  const box = new Box();
  box.configure({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${guardedServer(box).url}"` });
  const { status, stderr } = await signingIn(box, ["login", "web"], async (page) => {
    const query = new URL(page).searchParams;
    expect((await fetch(`${query.get("redirect_uri")}?code=good&state=other`)).status).toBe(400);
    await fetch(`${query.get("redirect_uri")}?error=access_denied&state=${query.get("state")}`);
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining("access_denied")]);
  expect(box.model.requestsTo("/token")).toEqual([]);
});

test("a configured token is sent, but not along a redirect to another origin", async () => {
  const [box, other] = [new Box(), new Box()];
  const { url } = guardedServer(box);
  box.configure({ config: `${IN_FILE}[mcp_servers.web]\nurl = "${url}"\nbearer_token_env_var = "WEB"` });
  expect((await look(box, 1)).stderr).toContain("WEB, which is not set");
  box.env.WEB = "access-0";
  await look(box);
  expect(box.outputs[0]).toContain("seen");
  box.model.routes["/mcp"] = () => Response.redirect(other.model.url, 307);
  await look(box, 1);
  expect(other.model.otherRequests).toEqual([]);
});
