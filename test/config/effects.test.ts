// What each key of config.toml does to a run of `codex exec`, where no test of its subject shows that already.
import { describe } from "bun:test";
import { loadConfig } from "../../src/config/load.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { planConfinement } from "../../src/sandbox/windows/plan.ts";
import { TestFrontEnd } from "../support/agent.ts";
import { scratchFolder, until } from "../support/box.ts";
import { ChatGptBox } from "../support/chatgpt.ts";
import { after, effects, having, offers, outputOf, searchTool, sends, sent } from "../support/effects.ts";
import { skillText, UNTRUSTED_TOO } from "../support/extensions.ts";
import { call, instructionsIn, say, sh, think } from "../support/model.ts";
import { restore } from "../support/rewind.ts";
import { asOllama, chatSay } from "../support/servers.ts";
import { childRequests, rootRequest, spawn, stall, team, wait } from "../support/team.ts";

const DEFAULT_MODEL = { model: null };
const header = (name) => after((box) => box.request.headers[name]);
const toldOfFailure = (text) => after((_, { stderr }) => stderr.includes(text), [], { status: 1 });
const withFile = (name, text, observe) => (box) => box.write(`../home/.codex/${name}`, text) && observe(box);
const compacted = (look) => after(look, [{ items: [sh("true")], tokens: 250_000 }]);

describe("the request", () =>
  effects([
    ['model_reasoning_effort = "high"', sent(({ reasoning }) => reasoning.effort), "medium", "high"],
    ['model_reasoning_summary = "detailed"', sent(({ reasoning }) => reasoning.summary), undefined, "detailed"],
    ['model_verbosity = "high"', sent(({ text }) => text.verbosity), "low", "high"],
    ['instructions = "MINE"', sent((body) => instructionsIn(body) === "MINE"), false, true],
    ["include_environment_context_time = false", sends("<current_date>"), true, false],
    [
      'experimental_compact_prompt_file = "mine.md"',
      withFile(
        "mine.md",
        "SUM-IT-UP",
        compacted((box) => box.model.requests.some(({ raw }) => raw.includes("SUM-IT-UP"))),
      ),
      false,
      true,
    ],
    [
      "include_collaboration_mode_instructions = false",
      async (box) => {
        const frontEnd = await new TestFrontEnd(box).open();
        await frontEnd.request("thread/settings/update", { mode: "plan" });
        await frontEnd.turn();
        return box.request.raw.includes("<collaboration_mode>");
      },
      true,
      false,
    ],
    [
      'auto_review = { policy = "OURS", experimental_policy_template = "Judge by {{ tenant_policy_config }}." }',
      after(
        (box) => box.model.requests.some(({ raw }) => raw.includes("Judge by OURS.")),
        [[sh("true", { sandbox_permissions: "require_escalated", justification: "x" })], [say('{"outcome":"allow"}')]],
        { args: ["-c", "approvals_reviewer=auto_review"] },
      ),
      false,
      true,
    ],
    ['personality = "friendly"', sends("Be warm"), false, true],
    ['personality = "pragmatic"', sends("matter-of-fact"), false, true],
    [
      'model_instructions_file = "mine.md"',
      withFile(
        "mine.md",
        "MINE",
        sent((body) => instructionsIn(body) === "MINE"),
      ),
      false,
      true,
    ],
    [
      "model_context_window = 20000",
      after((box) => box.model.requests.length, [{ items: [sh("true")], tokens: 19_000 }]),
      2,
      3,
    ],
    ['compact_prompt = "MINE"', compacted((box) => box.model.requests[1].raw.includes("MINE")), false, true],
    ['tools.web_search.context_size = "low"', sent((body) => searchTool(body).search_context_size), undefined, "low"],
    [
      'tools.web_search.location = { country = "GB", region = "Yorkshire", city = "Leeds", timezone = "Europe/London" }',
      sent((body) => searchTool(body).user_location),
      undefined,
      { type: "approximate", country: "GB", region: "Yorkshire", city: "Leeds", timezone: "Europe/London" },
    ],
    [
      "features.fast_mode = false",
      sent((body) => body.service_tier),
      "priority",
      undefined,
      { config: 'service_tier = "fast"' },
    ],
    [
      "skills.include_instructions = false",
      withFile("skills/mine/SKILL.md", skillText("mine"), sends("ABOUT-mine")),
      true,
      false,
    ],
    [
      "skills.bundled.enabled = false",
      withFile("skills/.system/own/SKILL.md", skillText("own"), sends("ABOUT-own")),
      true,
      false,
    ],
    [
      'review_model = "gpt-6-sol"',
      (box) => box.run(["review", "look"]).then(() => box.request.body.model),
      "gpt-5.5",
      "gpt-6-sol",
    ],
    [
      'project_root_markers = ["here"]',
      (box) => {
        box.write("AGENTS.md", "ABOVE");
        box.write("sub/here", "");
        return sends("ABOVE", { args: ["-C", "sub"] })(box);
      },
      true,
      false,
    ],
  ]));

describe("the provider", () => {
  const failingLogin = { provider: 'auth.command = "sh"\nauth.args = ["-c", "sleep 0.3; exit 3"]' };
  const withoutKey = (observe) => (box) => {
    box.write(
      `${box.codexHome}/config.toml`,
      box.read(`${box.codexHome}/config.toml`).replace('env_key = "TEST_KEY"', ""),
    );
    return observe(box);
  };
  effects(
    [
      ['http_headers = { x-mine = "given" }', header("x-mine"), undefined, "given"],
      ['env_http_headers = { x-mine = "SHELL" }', header("x-mine"), undefined, "/bin/bash"],
      ['experimental_bearer_token = "given"', withoutKey(header("authorization")), undefined, "Bearer given"],
      [
        "requires_openai_auth = true",
        withoutKey(withFile("auth.json", '{"OPENAI_API_KEY":"sk-stored"}', header("authorization"))),
        undefined,
        "Bearer sk-stored",
      ],
      [
        'env_key_instructions = "ASK-IT"',
        (box) => delete box.env.TEST_KEY && toldOfFailure("ASK-IT")(box),
        false,
        true,
      ],
      ["auth.timeout_ms = 20", withoutKey(toldOfFailure("took over")), false, true, failingLogin],
    ],
    { in: "provider" },
  );

  async function encodingOf(box) {
    await box.signIn().turn();
    return box.request.headers["content-encoding"];
  }
  async function retriesOf(box) {
    await box.model.server.stop(true);
    const front = await new TestFrontEnd(box).open();
    await front.start();
    const retries = () => front.events.filter(({ type }) => type === "retrying").length;
    await until(() => retries() === 2 || front.events.some(({ type }) => type === "turn/completed"));
    return retries();
  }
  async function localRun(box) {
    asOllama(box, ["m:latest"]);
    const reply = ({ messages }) => (messages ? chatSay("ok") : [say("ok")]);
    await box.turn([reply], { args: ["--oss", "-m", "m"] });
    return box.request.path;
  }
  effects([
    ['oss_provider = "llamacpp"', localRun, "/v1/responses", "/v1/chat/completions"],
    [
      "features.enable_request_compression = false",
      encodingOf,
      "zstd",
      undefined,
      { makeBox: (options) => new ChatGptBox(options) },
    ],
    ["features.unbounded_connection_retries = false", retriesOf, 2, 1, { provider: "stream_max_retries = 1" }],
  ]);
});

describe("the tools", () => {
  const offeredInChat = (tool) => async (box) => {
    const front = Object.assign(new TestFrontEnd(box), { requestUserInput: () => ({}) });
    await (await front.open()).turn();
    return box.request.raw.includes(`"name":"${tool}"`);
  };
  const ASKS = "features.default_mode_request_user_input = true";
  /** The command ends after the shortest poll, and well within the one that is asked for. */
  async function polled(box) {
    const poll = ({ input }) => {
      box.write("polling", "");
      const session_id = Number(input.at(-1).output.match(/session ID (\d+)/)[1]);
      return [call("write_stdin", { session_id, yield_time_ms: 60_000 })];
    };
    await box.turn([
      [sh("until [ -e polling ]; do sleep 0.1; done; sleep 8; echo ENDED", { yield_time_ms: 250 })],
      poll,
    ]);
    return box.outputs[1].includes("ENDED");
  }
  effects([
    ["features.shell_tool = false", offers("exec_command"), true, false],
    ["features.view_image = false", offers("view_image"), true, false],
    ["features.goals = false", offers("create_goal"), true, false],
    ["features.multi_agent = false", offers("spawn_agent"), true, false],
    ["agents.enabled = false", offers("spawn_agent"), true, false],
    ["features.multi_agent_v2 = true", offers("followup_task"), false, true],
    ["features.code_mode = true", offers("exec"), false, true],
    ["features.code_mode_only = true", offers("exec_command"), true, false],
    ["features.request_permissions_tool = true", offers("request_permissions"), false, true],
    ["features.sleep_tool = false", offers("sleep"), true, false, DEFAULT_MODEL],
    ["features.send_message_to_user_async = false", offers("request_user_input_async"), true, false, DEFAULT_MODEL],
    ["tools.update_plan.enabled = true", offers("update_plan"), false, true],
    [ASKS, offeredInChat("request_user_input"), false, true],
    [
      "tools.experimental_request_user_input.enabled = false",
      offeredInChat("request_user_input"),
      true,
      false,
      { config: ASKS },
    ],
    [
      "features.unified_exec_tty = false",
      after((box) => box.has("ran"), [[sh("touch ran", { tty: true })]]),
      true,
      false,
    ],
    ["background_terminal_max_timeout = 5000", polled, true, false],
    [
      "features.worktrees = false",
      (box) =>
        box.turn([], { args: ["--worktree"], status: 1 }).then(({ stderr }) => stderr.includes("Worktrees are off")),
      false,
      true,
    ],
  ]);
});

describe("the sandbox and rewind", () => {
  const writesTmpdir = (box) => {
    box.env.TMPDIR = scratchFolder();
    return after(() => box.has(`${box.env.TMPDIR}/made`), [[sh("touch $TMPDIR/made")]])(box);
  };
  const rewindsIgnored = async (box) => {
    box.write(".gitignore", "built\n");
    await box.turn([[sh("touch built other")]]);
    await restore(box, 1);
    return !box.has("built");
  };
  effects([
    [
      "sandbox_workspace_write.exclude_slash_tmp = true",
      outputOf(sh("rm $(mktemp -p /tmp) && echo WROTE")),
      having("WROTE"),
      having("Read-only"),
    ],
    ["sandbox_workspace_write.exclude_tmpdir_env_var = true", writesTmpdir, true, false],
    ["rewind_respect_gitignore = false", rewindsIgnored, false, true],
  ]);
});

describe("sub-agents", () => {
  const run = (look, root, children) => async (box) => {
    await box.turn(team(box, [...root], [...(children ?? [])]));
    return look(box);
  };
  const child = (look) => run((box) => look(childRequests(box)[0].body), [[spawn("a")], [wait]]);
  effects(
    [
      ['agents.default_subagent_model = "gpt-6-luna"', child(({ model }) => model), "gpt-6-sol", "gpt-6-luna"],
      [
        'agents.default_subagent_reasoning_effort = "xhigh"',
        child(({ reasoning }) => reasoning.effort === "xhigh"),
        false,
        true,
      ],
      [
        "agents.max_concurrent_threads_per_session = 1",
        run((box) => rootRequest(box).raw.includes("/root/b"), [[spawn("a")], [spawn("b")]], [stall, stall]),
        true,
        false,
      ],
      [
        "agents.max_depth = 1",
        run(
          (box) => childRequests(box).some(({ raw }) => raw.includes("nested deeper")),
          [[spawn("a")], [wait]],
          [[spawn("b")]],
        ),
        false,
        true,
      ],
    ],
    { model: "gpt-6-sol" },
  );
});

describe("what the person sees", () => {
  const thought = { ...think("SUMMED"), content: [{ type: "reasoning_text", text: "RAW" }] };
  const shows = (text) => after((_, { stderr }) => stderr.includes(text), [[thought, say("ok")]]);
  const HOOK = '[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = "command"\ncommand = "seq 1000"';
  const statusOfHook = async (box) => {
    const front = await new TestFrontEnd(box).open("thread/start", { config: { bypassHookTrust: true } });
    await front.turn();
    return JSON.stringify(front.events).includes("CHECKING");
  };
  effects([
    ["hide_agent_reasoning = true", shows("SUMMED"), true, false],
    ["show_raw_agent_reasoning = true", shows("RAW"), false, true],
    ["additionalContextLimit = 50", sends("\\n500\\n", { args: UNTRUSTED_TOO }), true, false, { config: HOOK }],
    ['statusMessage = "CHECKING"', statusOfHook, false, true, { config: HOOK }],
  ]);
});

describe("a granular approval policy", () => {
  const config = `features.request_permissions_tool = true
    approval_policy.granular.sandbox_approval = true
    approval_policy.granular.rules = true
    approval_policy.granular.mcp_elicitations = true`;
  const open = (box) => new TestFrontEnd(box).open();
  async function questionsAbout(box) {
    const front = await open(box);
    front.answers = [{ decision: "decline" }];
    await front.turn([[call("request_permissions", { permissions: { network: { enabled: true } } })]]);
    return front.questions.length;
  }
  /** No skill asks for approval, so a client only gets this switch back. */
  const reported = async (box) => (await open(box)).thread.approvalPolicy.granular.skill_approval;
  effects(
    [
      ["approval_policy.granular.request_permissions = true", questionsAbout, 0, 1],
      ["approval_policy.granular.skill_approval = true", reported, false, true],
    ],
    { config },
  );
});

describe("Windows", () => {
  function hasPrivateDesktop(box) {
    const host = { ...box.host, platform: "win32" };
    const config = loadConfig(host, {});
    return planConfinement(sandboxPolicy(config, host), config.settings.windows).privateDesktop;
  }
  const sandboxOf = (box) => loadConfig(box.host, {}).settings.windows.sandbox;
  effects([
    [
      "windows.sandbox_private_desktop = false",
      hasPrivateDesktop,
      true,
      false,
      { config: 'windows.sandbox = "unelevated"' },
    ],
    ["features.experimental_windows_sandbox = true", sandboxOf, undefined, "unelevated"],
    ["features.enable_experimental_windows_sandbox = true", sandboxOf, undefined, "unelevated"],
    ["features.elevated_windows_sandbox = true", sandboxOf, undefined, "elevated"],
  ]);
});
