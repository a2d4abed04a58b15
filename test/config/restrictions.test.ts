// Settings that restrict, under every name that Codex has had for them.
import { describe, expect, test } from "bun:test";
import { hostname } from "node:os";
import { loadConfig } from "../../src/config/load.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { Box } from "../support/box.ts";
import { after, effects, having, offers, outputOf, searchTool, sends, sent } from "../support/effects.ts";
import { call, instructionsIn, say, sh } from "../support/model.ts";
import { trustedBox } from "../support/screen.ts";

const HOOK = 'hooks.SessionStart = [{ hooks = [{ type = "command", command = "touch hooked" }] }]';
const runsHook = (...args) =>
  after((box) => box.has("hooked"), [], { args: ["--dangerously-bypass-hook-trust", ...args] });
const isLive = (options) => sent((body) => searchTool(body)?.external_web_access, options);
const escalated = [sh("touch ~/made", { sandbox_permissions: "require_escalated", justification: "Needed." })];
const allow = [say('{"outcome":"allow"}')];
const REVIEWED = 'approvals_reviewer = "auto_review"';
const reviewerReads = (text) =>
  after((box) => instructionsIn(box.model.requests[1].body).includes(text), [escalated, allow]);
const OPEN = 'default_permissions = "p"\npermissions.p.extends = ":workspace"\npermissions.p.network.enabled = true';

async function inProfile(box, command) {
  box.model.replies = [[sh(command)]];
  await box.run(["exec", "go"]);
  return box.outputs[0];
}
const fetchOf = (box) => `(exec 3<>/dev/tcp/127.0.0.1/${box.model.server.port}) 2>&- && echo REACHED`;
const reaches = async (box) => (await inProfile(box, fetchOf(box))).includes("REACHED");

describe("config.toml", () => {
  effects([
    ["features.codex_hooks = false", runsHook(), true, false, { config: HOOK }],
    ["features.hooks = true", runsHook(), false, true, { config: `${HOOK}\nfeatures.codex_hooks = false` }],
    ["features.collab = false", offers("spawn_agent"), true, false],
    ["tools.view_image = false", offers("view_image"), true, false],
    ["tools.web_search = false", isLive(), false, undefined],
    ["features.web_search = false", isLive(), false, undefined],
    ["features.web_search_request = true", isLive(), false, true],
    ["features.web_search_cached = true", isLive({ sandbox: "danger-full-access" }), true, false],
    ['web_search = "cached"', isLive({ args: ["--enable", "web_search_request"] }), true, false],
    ["include_environment_context = false", sends("<cwd>"), true, false],
    ["include_permissions_instructions = false", sends("<permissions instructions>"), true, false],
    ['auto_review.policy = "OURS"', reviewerReads("OURS"), false, true, { config: REVIEWED }],
    ['auto_review.extra_policy = "OURS"', reviewerReads("OURS"), false, true, { config: REVIEWED }],
    [
      "features.guardian_approval = false",
      after((box) => box.has("../home/made"), [escalated, allow]),
      true,
      false,
      { config: REVIEWED },
    ],
    [
      "goals.max_goal_token_budget = 700",
      outputOf(call("create_goal", { objective: "x", token_budget: 900 })),
      having('"tokenBudget":900'),
      having('"tokenBudget":700'),
    ],
    ['permissions.p.network.domains = { "example.com" = "allow" }', reaches, true, false, { config: OPEN }],
    ['permissions.p.network.mode = "limited"', reaches, true, false, { config: OPEN }],
    [
      'permissions.p.workspace_roots = { "~/other" = true }',
      async (box) => (await inProfile(box, `cat ${box.write("../home/other/.env", "SECRET")}`)).includes("SECRET"),
      true,
      false,
      { config: `${OPEN}\npermissions.p.filesystem.":workspace_roots".".env" = "deny"` },
    ],
    [
      'mcp_servers.far.environment_id = "build-host"',
      after((box) => box.has("../home/started"), [[sh("true")]]),
      true,
      false,
      {
        config:
          'mcp_optional_startup_grace_ms = 20000\nmcp_servers.far.command = "sh"\nmcp_servers.far.args = ["-c", "touch ~/started"]',
      },
    ],
  ]);

  test("an older name on the command line wins over the current one in a file", async () => {
    const box = new Box({ config: `${HOOK}\nfeatures.hooks = true` });
    expect(await runsHook("--disable", "codex_hooks")(box)).toBe(false);
  });

  test("a project cannot end the user's hooks by the older name", async () => {
    const box = trustedBox({ config: HOOK });
    box.write(".codex/config.toml", "[features]\ncodex_hooks = false");
    expect(await runsHook()(box)).toBe(true);
  });

  test("`codex features` takes an older name, and saves the current one", async () => {
    const box = new Box({ config: "[features]\nmulti_agent = true\ncodex_hooks = false" });
    expect((await box.run(["features", "disable", "collab"])).stderr).toBe("");
    expect((await box.run(["features", "list"])).stdout).toMatch(
      /^hooks +stable +false$.*^multi_agent +stable +false$/ms,
    );
  });
});

// The executable reads /etc/codex, which a test must not write, so these run the agent in this process.
describe("requirements.toml", () => {
  const turn = (look, replies) => async (box) => {
    try {
      const front = await new TestFrontEnd(box).open("thread/start", { config: {} });
      const { error } = await front.turn(typeof replies === "function" ? replies(box) : replies);
      return error?.message ?? look(box);
    } catch (error) {
      return error.message;
    }
  };
  const runs = turn(() => "ran");
  const says = (text) => turn((box) => box.request.raw.includes(text));
  const loaded = (look) => (box) => look(loadConfig(box.host, {}));
  const setting = (key) => loaded(({ settings }) => settings[key]);
  const connects = turn(
    (box) => box.outputs[0].includes("REACHED"),
    (box) => [[sh(fetchOf(box))]],
  );
  const writes = turn((box) => box.has("made"), [[sh("touch made")]]);
  const policies = turn((box) => instructionsIn(box.model.requests[1].body).match(/MINE|THEIRS/g), [escalated, allow]);
  const MINE = { config: `${REVIEWED}\nauto_review.policy = "MINE"` };
  const WRITABLE = { config: 'sandbox_mode = "workspace-write"' };
  const plugins = loaded(({ features }) => features.plugins);
  const onHost = (pattern) =>
    `remote_sandbox_config = [{ hostname_patterns = ["${pattern}"], allowed_sandbox_modes = ["read-only"] }]`;

  effects(
    [
      ['allowed_web_search_modes = ["disabled"]', says("external_web_access"), true, false],
      ['allowed_permission_profiles = { ":read-only" = true }', writes, true, false, WRITABLE],
      [
        'rules.prefix_rules = [{ pattern = [{ any_of = ["touch"] }], decision = "forbidden" }]',
        writes,
        true,
        false,
        WRITABLE,
      ],
      ['allowed_approval_policies = ["never"]', says("Nobody can grant you more"), false, true],
      ["features.collab = false", says("spawn_agent"), true, false],
      [
        "features.codex_hooks = true",
        loaded(({ features }) => features.hooks),
        false,
        true,
        { config: "features.hooks = false" },
      ],
      ["feature_requirements.view_image = false", says('"name":"view_image"'), true, false],
      ["features.web_search_request = false", says("external_web_access"), true, false],
      ['guardian_policy_config = "THEIRS"', policies, ["MINE"], ["THEIRS"], MINE],
      ['guardian_extra_policy = "THEIRS"', policies, ["MINE"], ["THEIRS"], MINE],
      ['additional_developer_instructions = "THEIRS"', says("THEIRS"), false, true],
      [
        'enforce_residency = "us"',
        turn((box) => box.request.headers["x-openai-internal-codex-residency"]),
        undefined,
        "us",
      ],
      ['allowed_model_providers = ["openai"]', runs, "ran", having('does not include "scripted"')],
      ['model_provider = "ollama"', setting("model_provider"), "scripted", "ollama"],
      ['model_providers.scripted = { base_url = "ftp://theirs" }', runs, "ran", having("must be a URL")],
      ['allowed_login_methods = ["api"]', setting("forced_login_method"), undefined, "api"],
      [
        'allowed_login_methods = ["chatgpt"]',
        runs,
        "ran",
        having("allows no sign-in"),
        { config: 'forced_login_method = "api"' },
      ],
      [
        'allowed_chatgpt_workspaces = ["a", "b"]',
        setting("forced_chatgpt_workspace_id"),
        ["b", "c"],
        ["b"],
        { config: 'forced_chatgpt_workspace_id = ["b", "c"]' },
      ],
      ["allowed_chatgpt_workspaces = []", setting("forced_login_method"), undefined, "api"],
      ['cli_auth_credentials_store = "keyring"', setting("cli_auth_credentials_store"), undefined, "keyring"],
      ['chatgpt_base_url = "http://theirs"', setting("chatgpt_base_url"), having("chatgpt.com"), "http://theirs"],
      ['model_catalog_json = "theirs.json"', runs, "ran", having("etc/theirs.json")],
      ["allow_login_shell = false", setting("allow_login_shell"), true, false],
      ["check_for_update_on_startup = true", setting("check_for_update_on_startup"), false, true],
      [
        'windows.allowed_sandbox_implementations = ["elevated"]',
        loaded(({ settings }) => settings.windows.sandbox),
        undefined,
        "elevated",
      ],
      [onHost(hostname().toUpperCase()), writes, true, false, WRITABLE],
      ['permissions.p.extends = ":read-only"', writes, true, false, { config: OPEN }],
      ['default_permissions = "theirs"\npermissions.theirs.extends = ":workspace"', writes, false, true],
      ['experimental_network.allowed_domains = ["example.com"]', connects, true, false, { config: OPEN }],
      ['network_proxy.domains."example.com" = "deny"', connects, true, false, { config: OPEN }],
      ['permissions.network.domains."example.com" = "allow"', connects, true, false, { config: OPEN }],
      ["marketplaces.restrict_to_allowed_sources = true", plugins, true, false],
      ['plugins."a@b".mcp_servers.c.identity.command = "d"', plugins, true, false],
      ['auto_review.required_on_models = ["gpt-5.5"]', runs, "ran", having("Choose another model")],
      ['auto_review.ignore_rules = ["gpt-5.5"]', runs, "ran", having("Choose another model")],
      ['config_server.url = "http://theirs"', runs, "ran", having("cannot enforce")],
      ["application.network.enabled = true", runs, "ran", having("cannot enforce")],
    ],
    { in: "requirements" },
  );

  test("what is required of other machines, and a profile that nobody chose, change nothing", async () => {
    const box = trustedBox();
    box.write("../etc/requirements.toml", `${onHost("no-such-host")}\npermissions.theirs.extends = ":read-only"`);
    expect(await writes(box)).toBe(true);
  });
});
