import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../src/config/load.ts";
import { EVENTS } from "../../src/extensions/hooks/events.ts";
import { Box } from "../support/box.ts";

function setUp(config = "") {
  const box = new Box();
  const file = box.write(join(box.codexHome, "config.toml"), config);
  return {
    box,
    file,
    load: (request = {}) => loadConfig(box.host, request),
    system: (name, text) => box.write(join(box.host.systemConfigDir, name), text),
    trust: (level, folder = box.workspace) =>
      fs.appendFileSync(file, `\n[projects."${folder}"]\ntrust_level = "${level}"\n`),
  };
}

function errorOf(action) {
  try {
    action();
  } catch (error) {
    return error.message;
  }
  throw new Error("It loaded.");
}

describe("layers", () => {
  test("each wins over those before it", () => {
    const { box, load, system, trust } = setUp();
    const request = { cwd: "sub", profile: "deep", flags: { model: undefined } };
    expect(() => load({ profile: "deep" })).toThrow(`there is no ${box.codexHome}/deep.config.toml`);
    box.write(join(box.codexHome, "deep.config.toml"), "");
    box.write("sub/file", "");
    const steps = {
      system: (text) => system("config.toml", text),
      user: (text) => box.write(join(box.codexHome, "config.toml"), text) && trust("trusted"),
      profile: (text) => box.write(join(box.codexHome, "deep.config.toml"), text),
      project: (text) => box.write(".codex/config.toml", text),
      nearer: (text) => box.write("sub/.codex/config.toml", text),
      override: (text) => Object.assign(request, { overrides: ["model=earlier", text] }),
      managed: (text) => system("managed_config.toml", text),
      flag: () => Object.assign(request.flags, { model: "flag" }),
    };
    for (const [name, set] of Object.entries(steps)) {
      set(`model = "${name}"`);
      expect(load(request).settings.model).toBe(name);
    }
  });

  test("tables merge by key, and lists replace", () => {
    const { load } = setUp('[shell_environment_policy]\nexclude = ["A"]\nset = { X = "1" }');
    const overrides = ['shell_environment_policy.exclude=["B"]', 'shell_environment_policy.set."a.b=c"=two = 2'];
    const { exclude, set } = load({ overrides }).settings.shell_environment_policy;
    expect({ exclude, set }).toEqual({ exclude: ["B"], set: { X: "1", "a.b=c": "two = 2" } });
  });

  test("paths start at the folder of the file that holds them", () => {
    const { box, load, trust } = setUp(
      'model_catalog_json = "m.json"\n[model_providers.p]\nauth = { command = "./token" }',
    );
    trust("trusted");
    box.write(".codex/config.toml", 'sandbox_workspace_write.writable_roots = ["../out", "~/cache", "~x"]');
    expect(load({ overrides: ["model_instructions_file=i.md"] }).settings).toMatchObject({
      model_catalog_json: join(box.codexHome, "m.json"),
      model_instructions_file: box.path("i.md"),
      model_providers: { p: { name: "p", auth: { cwd: box.codexHome } } },
      sandbox_workspace_write: { writable_roots: [box.path("out"), join(box.home, "cache"), box.path(".codex/~x")] },
    });
  });

  test("a file from Notepad reads the same, and keeps its line numbers", () => {
    expect(setUp('\ufeffmodel = "a"\r\n\r\n').load().settings.model).toBe("a");
    expect(setUp('\ufeffmodel = "a"\r\n\r\nweb_search = 1\r\n').load).toThrow("config.toml:3: web_search");
  });

  test("__proto__ is a key like any other", () => {
    const { load } = setUp('[__proto__]\nmodel = "a"\n[model_providers.__proto__.auth]\ncwd = "x"');
    const config = load({ overrides: ["__proto__.sandbox_mode=danger-full-access", "constructor.prototype.x=1"] });
    expect([config.settings.model, config.permissionProfile]).toEqual([undefined, ":read-only"]);
    expect(Object.keys(Object.prototype)).toEqual([]);
    expect(() => load({ strict: true })).toThrow("__proto__ is not a known key");
  });

  test("the user's file and rules can be left out", () => {
    const { box, load } = setUp("broken =");
    const { ruleFolders } = load({ ignoreUserConfig: true, ignoreRules: true });
    expect(ruleFolders).toEqual([join(box.host.systemConfigDir, "rules")]);
  });

  test("a feature is a boolean or a table", () => {
    const { load } = setUp(
      "[features]\nshell_tool = false\nfuture = true\ncode_mode = { enabled = true, more = 1 }\nsleep_tool = {}",
    );
    expect(load().features).toMatchObject({ shell_tool: false, code_mode: true, sleep_tool: true, view_image: true });
  });

  test("what would pass unnoticed gets a warning", () => {
    const { load } = setUp("from_a_later_release = 1\nfeatures.network_proxy = true\nsandbox_mode = 'workspace-write'");
    expect(load({ overrides: ["features.shel_tool=false"], addDirs: ["nowhere"] }).warnings).toEqual([
      "-c features.shel_tool: features.shel_tool is not a known key.",
      expect.stringContaining("nowhere: there is no such folder"),
      expect.stringContaining("config.toml:2: features.network_proxy reaches no host until"),
    ]);
  });
});

describe("errors", () => {
  test.each([
    [
      '# sandbox_mode\nsandbox_mode = "w"',
      '2: sandbox_mode must be one of "read-only", "workspace-write", "danger-full-access", not "w".',
    ],
    [
      'approval_policy = "untrusted"',
      '1: approval_policy must be one of "on-request", "on-failure", "never", or a table, not "untrusted".',
    ],
    ["\n[approval_policy.granular]\nrules = true", "2: approval_policy.granular.sandbox_approval is missing."],
    ['project_root_markers = [\n"a",\n2]', "1: project_root_markers (item 2) must be a string, not a number."],
    ["[[sandbox_workspace_write]]", "1: sandbox_workspace_write must be a table, not a list."],
    ["project_doc_max_bytes = -1", "1: project_doc_max_bytes must be 0 or more."],
    ['[features]\nshell_tool = "no"', "2: features.shell_tool must be true or false, or a table, not a string."],
    [
      '[model_providers.a]\nname = "a"\n[model_providers.b]\nname = 1',
      "4: model_providers.b.name must be a string, not a number.",
    ],
    [
      '[permissions.p.filesystem."/a b"]\nx = "all"',
      '2: permissions.p.filesystem."/a b".x must be one of "read", "write", "deny", "none", not "all".',
    ],
    [
      'model_provider = "p"',
      '1: model_provider must be one of openai, amazon-bedrock, ollama, lmstudio, llamacpp, anthropic, gemini, openrouter, deepseek, mistral, groq, xai, moonshot, zai, not "p".',
    ],
    [
      "\n[model_providers.ollama]",
      '2: model_providers.ollama is built in. Give yours another name, such as "my-ollama".',
    ],
    ['profile = "p"', "1: profile cannot be set. Use --profile NAME, which reads NAME.config.toml."],
    [
      'default_permissions = "p"',
      '1: default_permissions must be one of :read-only, :workspace, :danger-full-access, not "p".',
    ],
    ['model = "a"\n\nmodel_provider = \n', "3:18: this is not valid TOML: invalid value."],
  ])("%j", (config, message) => {
    const { load, file } = setUp(config);
    expect(errorOf(load)).toBe(`${file}:${message}`);
  });

  test("a flag is blamed for its own value", () => {
    const { load } = setUp('web_search = "live"\n[profiles.old]');
    expect(() => load({ overrides: ["web_search=on"] })).toThrow(/^-c web_search: web_search must be one of/);
    expect(() => load({ overrides: ["model"] })).toThrow("KEY=VALUE");
    expect(() => load({ profile: "../x" })).toThrow("plain name");
    expect(() => load({ profile: "old" })).toThrow(/config.toml:2: .*old.config.toml/);
    expect(() => load({ cwd: "gone" })).toThrow("no such folder");
  });

  test.each([
    ['[model_providers.p]\nexperimental_bearer_token = "sk-secret', []],
    ['[model_providers.p]\nexperimental_bearer_token = "sk-secret"\nbroken', []],
    ['[model_providers.p]\nhttp_headers = "Bearer sk-secret"', []],
    ["", ["model_providers.p.http_headers=sk-secret"]],
    ["", ["token sk-secret"]],
  ])("no secret is quoted from %j %j", (config, overrides) => {
    expect(errorOf(() => setUp(config).load({ overrides }))).not.toContain("secret");
  });

  test("strict mode passes the keys of Codex and of codEx", () => {
    const config = `notify = ["x"]\nrewind_enabled = true\ndefault_permissions = "p"\ntui.theme = "x"\nwindows.agent_shell = "git-bash"
      tui.right_click_paste = "off"
      features = { apps = false, multi_agent_v2 = { enabled = true } }\ntools.web_search.context_size = "low"
      mcp_servers.a = { command = "x", env = { A = "1" } }\nmodel_providers.amazon-bedrock.aws.region = "x"
      permissions.p = { description = "x", filesystem = { glob_scan_max_depth = 2, "/x" = "none" }, network.mode = "full" }`;
    expect(setUp(config).load({ strict: true }).settings.permissions.p.filesystem).toEqual({ "/x": "deny" });
  });

  test("strict mode looks into the hooks of every event", () => {
    for (const event of Object.keys(EVENTS)) {
      const hook = (key) => setUp(`[[hooks.${event}]]\nmatcher = "*"\nhooks = [{ type = "command", ${key} = 1 }]`);
      expect(hook("timeout").load({ strict: true }).warnings).toEqual([]);
      expect(() => hook("timeut").load({ strict: true })).toThrow(`hooks.${event}.hooks.timeut is not a known key`);
    }
  });

  test("a provider whose base_url is mistyped does not fall back to OpenAI's", () => {
    const { load } = setUp('model_provider = "mine"\n[model_providers.mine]\nbase-url = "http://127.0.0.1:1"');
    expect(load).toThrow("config.toml:2: model_providers.mine.base_url is missing");
    expect(load({ overrides: ["model_providers.mine.env_key=OPENAI_API_KEY"] }).warnings).toEqual([]);
  });

  test.each([
    "typo",
    "features.typo",
    "history.typo",
    "mcp_servers.a.typo",
    "model_providers.a.typo",
    "tools.update_plan.typo",
    "tui.typo",
    "hooks.Typo",
    "hooks.state.key.typo",
  ])("only strict mode refuses %s", (key) => {
    const { load } = setUp(`\n${key} = true`);
    expect(load().warnings).toEqual([]);
    expect(() => load({ strict: true })).toThrow(`config.toml:2: ${key} is not a known key`);
  });
});

describe("trust", () => {
  test.each([
    [undefined, ":read-only", "on-request", undefined, 1],
    ["trusted", ":workspace", "on-request", "project", 0],
    ["untrusted", ":workspace", "untrusted", undefined, 0],
  ])("%s", (level, permissionProfile, approvalPolicy, model, warnings) => {
    const { box, load, trust } = setUp();
    if (level) trust(level);
    box.write(".codex/config.toml", 'model = "project"');
    box.write("sub/file", "");
    const config = load({ cwd: "sub" });
    expect(config).toMatchObject({ trust: level, permissionProfile, approvalPolicy, projectRoot: box.workspace });
    expect([config.settings.model, config.warnings.length]).toEqual([model, warnings]);
    expect(config.ruleFolders.includes(box.path(".codex/rules"))).toBe(level === "trusted");
    expect(load({ unattended: true }).approvalPolicy).toBe("never");
  });

  test("comes neither from above the project nor from the project itself", () => {
    const { box, load, trust } = setUp();
    trust("trusted", box.root);
    box.write(".codex/config.toml", `[projects."${box.workspace}"]\ntrust_level = "trusted"`);
    expect(load().trust).toBeUndefined();
  });

  test("passes to a worktree that the repository knows", () => {
    const { box, load, trust } = setUp();
    trust("trusted");
    for (const name of ["real", "claimed"])
      box.write(`../${name}/.git`, `gitdir: ${box.path(".git/worktrees/real")}\n`);
    box.write(".git/worktrees/real/gitdir", `${box.path("../real/.git")}\n`);
    expect([load({ cwd: "../real" }).trust, load({ cwd: "../claimed" }).trust]).toEqual(["trusted", undefined]);
  });

  test("does not let a project choose where prompts go", () => {
    const { box, load, trust } = setUp();
    trust("trusted");
    box.write(
      ".codex/config.toml",
      'model = "m"\nopenai_base_url = "http://127.0.0.1:1"\nprofile = "p"\n[model_providers.p]',
    );
    const { settings, warnings } = load();
    expect([settings.model, settings.openai_base_url, settings.model_providers]).toEqual(["m", undefined, {}]);
    expect(warnings).toHaveLength(3);
    expect(warnings.join()).toContain("config.toml:2: openai_base_url is ignored");
  });

  test("does not let a project end the user's hooks, replace a marketplace or move a sign-in", () => {
    const { box, load, trust } = setUp('marketplaces.shop.source = "mine"\ncli_auth_credentials_store = "keyring"');
    trust("trusted");
    const text = 'features.hooks = false\nmarketplaces.shop.source = "its"\ncli_auth_credentials_store = "file"';
    box.write(".codex/config.toml", text);
    const { features, settings, layers, warnings } = load();
    expect([features.hooks, settings.cli_auth_credentials_store, warnings.length]).toEqual([true, "keyring", 3]);
    expect(layers.flatMap(({ values }) => values.marketplaces?.shop.source ?? [])).toEqual(["mine"]);
    box.write(".codex/config.toml", "features.hooks = true");
    expect(load().warnings).toEqual([]);
  });

  test("in the home folder, the user's file is not taken for a project's", () => {
    const { box, load, trust } = setUp('model_provider = "ollama"');
    trust("trusted", box.home);
    expect(load({ cwd: box.home }).warnings).toEqual([]);
  });
});

test("the last layer to choose a sandbox decides, by either key", () => {
  const { load } = setUp('sandbox_mode = "read-only"\ndefault_permissions = "p"\n[permissions.p]');
  expect(load()).toMatchObject({ permissionProfile: "p", webSearch: "cached" });
  const flags = { sandbox_mode: "danger-full-access" };
  expect(load({ flags })).toMatchObject({ permissionProfile: ":danger-full-access", webSearch: "live" });
  expect(load({ overrides: ["sandbox_mode=read-only", "default_permissions=:workspace"] }).permissionProfile).toBe(
    ":workspace",
  );
  expect(setUp("[permissions.p]").load).toThrow("Set default_permissions");
});

describe("requirements", () => {
  test("limit every layer and flag", () => {
    const { load, system } = setUp("features.view_image = true");
    system(
      "requirements.toml",
      `allowed_approval_policies = ["on-request"]\nallowed_sandbox_modes = ["workspace-write", "read-only"]
      allowed_web_search_modes = ["cached"]\nfeatures.view_image = false\nallow_appshots = false
      rules.prefix_rules = [{ pattern = [{ token = "git" }, { any_of = ["push", "gc"] }], decision = "forbidden" }]`,
    );
    expect(load({ unattended: true, flags: { sandbox_mode: "danger-full-access", web_search: "live" } })).toMatchObject(
      {
        approvalPolicy: "on-request",
        permissionProfile: ":read-only",
        webSearch: "cached",
        features: { view_image: false },
        requiredRules: [{ pattern: [["git"], ["push", "gc"]], decision: "forbidden" }],
        warnings: ['"never"', '":danger-full-access"', '"live"', ":5: allow_appshots"].map((text) =>
          expect.stringContaining(text),
        ),
      },
    );
    expect(load({ flags: { sandbox_mode: "workspace-write" } }).permissionProfile).toBe(":workspace");
  });

  test.each([
    ['allowed_sandbox_modes = ["read-only"]', 'extends = ":workspace"', ":read-only"],
    ['allowed_sandbox_modes = ["read-only"]', 'filesystem = { "/a" = { b = "write" } }', ":read-only"],
    ['allowed_sandbox_modes = ["read-only"]', 'filesystem = { "/a" = "deny" }', "p"],
    ['allowed_sandbox_modes = ["workspace-write"]', 'filesystem = { ":root" = "write" }', ":workspace"],
    ['allowed_permission_profiles = { p = false, ":workspace" = true }', "", ":workspace"],
    ['allowed_permission_profiles = ["p"]', "", "p"],
  ])("%s judges a profile with %s", (requirement, profile, result) => {
    const { load, system } = setUp(`default_permissions = "p"\n[permissions.p]\n${profile}`);
    system("requirements.toml", requirement);
    expect(load().permissionProfile).toBe(result);
  });

  test.each(["broken", "allowed_sandbox_modes = []", 'rules.prefix_rules = [{ pattern = [{}], decision = "prompt" }]'])(
    "%s is fatal",
    (text) => {
      const { load, system } = setUp();
      system("requirements.toml", text);
      expect(load).toThrow("requirements.toml:1");
    },
  );
});
