// What each key of an MCP server does, where no test of its subject shows that already.
import { describe, expect } from "bun:test";
import { after, effects, having, offers } from "../support/effects.ts";
import { IN_FILE, ODD_SERVER, odd, signingIn, use } from "../support/mcp.ts";

describe("a program", () => {
  const wrapped = (script) =>
    `[mcp_servers.odd]\nrequired = true\ncommand = "sh"\nargs = ${JSON.stringify(["-c", script, process.execPath, ODD_SERVER])}`;
  const REPORTS = { config: wrapped('echo "$PWD $MINE" > ~/report; exec "$0" "$1"') };
  const report = (box) => after(() => box.read("../home/report"), [], { env: { ...box.env, MINE: "inherited" } })(box);
  const FAILS_LATE = { config: wrapped("sleep 1") };
  const timesOut = after((_, { stderr }) => stderr.includes("not ready within"), [], { status: 1 });
  const writes = (box) => after(() => box.has("made"), [[use("odd", "write", { path: box.path("made") })]])(box);
  const floodTokens = after((box) => box.outputs[0].match(/startx+/)[0].length / 2, [[use("odd", "flood")]]);
  /** The first call never ends by itself, so the second is early only if it runs beside it. */
  const overlaps = async (box) => {
    const { stdout } = await box.turn([[use("odd", "hang"), use("odd", "write", { path: box.path("made") })]], {
      args: ["--json"],
    });
    return stdout.match(/"item\.completed".*"tool":"(\w+)"/)[1] === "write";
  };
  effects(
    [
      ['enabled_tools = ["pid"]', offers("mcp__odd__crash"), true, false],
      ['disabled_tools = ["crash"]', offers("mcp__odd__crash"), true, false],
      ['omit_tools_from = ["direct"]', offers("mcp__odd__crash"), true, false],
      ["enabled = false", offers("mcp__odd__crash"), true, false],
      ['tools.write.approval_mode = "approve"', writes, false, true],
      ["tools.flood.output_token_limit = 100", floodTokens, 10_000, 100],
      ["tools.flood.output_token_limit = 30000", floodTokens, 10_000, 30_000],
      ['default_tools_approval_mode = "approve"', writes, false, true],
      [
        "supports_parallel_tool_calls = true",
        overlaps,
        false,
        true,
        { config: odd('default_tools_approval_mode = "approve"\ntool_timeout_sec = 3') },
      ],
      ['env_vars = ["MINE"]', report, expect.not.stringContaining("inherited"), having("inherited"), REPORTS],
      [
        'env_vars = [{ name = "MINE" }]',
        report,
        expect.not.stringContaining("inherited"),
        having("inherited"),
        REPORTS,
      ],
      ['env = { MINE = "given" }', report, expect.not.stringContaining("given"), having("given"), REPORTS],
      ['cwd = "/usr"', report, expect.not.stringMatching(/^\/usr /), expect.stringMatching(/^\/usr /), REPORTS],
      ["startup_timeout_sec = 0.05", timesOut, false, true, FAILS_LATE],
      ["startup_timeout_ms = 50", timesOut, false, true, FAILS_LATE],
    ],
    { model: "test-model", config: odd() },
  );
});

describe("a server on the web", () => {
  function serve(box) {
    const { origin } = new URL(box.model.url);
    box.model.routes = {
      "/mcp": () => new Response(null, { status: 401 }),
      "/.well-known/oauth-protected-resource/mcp": { resource: `${origin}/mcp`, authorization_servers: [origin] },
      "/.well-known/oauth-authorization-server": () => new Response(null, { status: 404 }),
      "/register": (body) => ({ ...body, client_id: "client" }),
    };
    return ["-c", `mcp_servers.web.url="${origin}/mcp"`];
  }
  const header = (name) => async (box) => {
    await box.turn([], { args: [...serve(box), "-c", "mcp_servers.web.required=true"], status: 1 });
    return box.model.requestsTo("/mcp")[0].headers[name];
  };
  /** A parameter of the sign-in page, whose address is all that is waited for. */
  const asked = (name) => async (box) => {
    let output = "";
    for await (const bytes of box.start(["mcp", "login", "web", ...serve(box)]).stdout) {
      output += Buffer.from(bytes);
      const page = output.match(/^(http\S+)\n/m)?.[1];
      if (page) return new URL(page).searchParams.get(name);
    }
  };
  const unused = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = unused;
  unused.stop();
  const LOCAL = having("http://127.0.0.1:");
  effects(
    [
      ['mcp_servers.web.http_headers = { x-mine = "given" }', header("x-mine"), undefined, "given"],
      ['mcp_servers.web.env_http_headers = { x-mine = "SHELL" }', header("x-mine"), undefined, "/bin/bash"],
      [
        'mcp_servers.web.bearer_token_env_var = "TEST_KEY"',
        header("authorization"),
        undefined,
        "Bearer sk-test-secret",
      ],
      ['mcp_servers.web.scopes = ["a", "b"]', asked("scope"), null, "a b"],
      ['mcp_servers.web.oauth_resource = "https://mine.test/api"', asked("resource"), LOCAL, "https://mine.test/api"],
      [
        'mcp_servers.web.oauth.callback_url = "https://mine.test/back"',
        asked("redirect_uri"),
        LOCAL,
        "https://mine.test/back",
      ],
      ['mcp_oauth_callback_url = "https://mine.test/back"', asked("redirect_uri"), LOCAL, "https://mine.test/back"],
    ],
    { config: IN_FILE },
  );
  const listensThere = async (box) => (await asked("redirect_uri")(box)).includes(`:${port}/`);
  effects(
    [
      [`mcp_oauth_callback_port = ${port}`, listensThere, false, true],
      [`mcp_servers.web.oauth.callback_port = ${port}`, listensThere, false, true],
    ],
    { config: IN_FILE },
  );

  /** Signs in where no keyring answers. */
  const signedIn = (look) => async (box) => {
    box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.root}/no-bus`;
    const args = ["login", "web", ...serve(box)];
    box.model.routes["/token"] = { token_type: "Bearer", access_token: "granted" };
    await signingIn(box, args, (page) => {
      const query = new URL(page).searchParams;
      return fetch(`${query.get("redirect_uri")}?code=good&state=${query.get("state")}`);
    });
    return look(box);
  };
  effects([
    [
      'mcp_oauth_credentials_store = "keyring"',
      signedIn((box) => box.has(`${box.codexHome}/.credentials.json`)),
      true,
      false,
    ],
    [
      'mcp_servers.web.oauth.client_secret = "secret"',
      signedIn((box) => box.model.requestsTo("/token")[0].headers.authorization),
      undefined,
      `Basic ${btoa("mine:secret")}`,
      { config: `${IN_FILE}mcp_servers.web.oauth.client_id = "mine"` },
    ],
  ]);
});
