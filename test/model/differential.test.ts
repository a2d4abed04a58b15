// The live service cannot be tested, so codEx must send what Codex sends. One conversation runs through both, and every
// difference between their requests must be listed here with its reason.
import { expect, test } from "bun:test";
import { EXECUTABLE } from "../support/box.ts";
import { accessToken, CHECK, ChatGptBox, MODELS, WHOAMI } from "../support/chatgpt.ts";
import { PNG } from "../support/images.ts";
import { call, js, patch, patchText, say, sh, think } from "../support/model.ts";
import { offline } from "../support/offline.ts";
import { installCodex } from "../support/peers.ts";
import { requestFacts } from "../support/request-facts.ts";

const REFERENCE = await installCodex();
const SEARCH = "/backend-api/codex/alpha/search";

/** `-` is what only Codex sends, and `+` what only codEx does. */
const DIFFERENCES = Object.entries({
  "codEx names itself, and not the distribution or the terminal": /headers\.user-agent/,
  "codEx names the client in every request": /^\+ check headers\.originator/,
  "codEx has no installation id": /^- .*installation.id/,
  "it tells the vendor how, when and where the program is used":
    /^- .*(root_turn_id|refresh_reason|mcp_attribution|turn-metadata\.(agent_name|analytics_enabled|auto_review_enabled|codex_version|compaction|context_window_id|history_initialization|node_repl_\w+|sandbox\w*|thread_source|turn_started_at_unix_ms|turn_trigger|workspaces))\b/,
  "it repeats what the request says elsewhere": /^- .*turn-metadata\.(model|reasoning_effort|window_id|window_number) /,
  "it stamps each item with its turn and time": /^- .*internal_chat_message_metadata_passthrough/,
  "codEx does not have approvals reviewed on ChatGPT's credits": /^- .*guardian_credits_requested/,
  "codEx takes no settings from the account": /^- request .*\/wham\/settings\/user$/,
  "codEx offers these only where there is someone to ask or something to find":
    /^- .*tools\.(request_user_input(_async)?|tool_search)\./,
  "codEx explains sub-agents in one tool, and names their models in the context": /^. .*context\.multi_agent_\w+\./,
  "codEx offers the older sub-agent tools outright, and not through a search": /^\+ .*tools\.multi_agent_v1\./,
  "codEx bundles no skills, and names a mode only once Plan mode is used":
    /^- .*context\.(skills_instructions|collaboration_mode)\./,
  "codEx sends reasoning back as it came, without a field that it lacked": /^- .*\(reasoning\)\.content = null$/,
  "codEx offers the tools for goals outright, and so lists no deferred ones":
    /^\+ .*tools\.\w+_goal\.|^- .*context\.tools\./,
  "codEx sends an image at high detail unless the model asks for the original, which costs up to four times as much":
    /\.detail = "(high|original)"$|^\+ .*view_image\.parameters\.properties\.detail\./,
  "codEx joins the text of a message into one part": /^- search input\.0\(message\)\.content\.[12]\./,
});

const expired = accessToken(-1);
const issued = { access_token: accessToken(), refresh_token: "rotated" };

const SIGN_INS = {
  "an API key": (box) => box.write(box.authPath, '{"auth_mode":"apikey","OPENAI_API_KEY":"sk-key"}'),
  ChatGPT: (box) => box.signIn({ access_token: expired }),
  "an access token": (box) => box.write(box.authPath, '{"OPENAI_API_KEY":null,"personal_access_token":"at-token"}'),
};

const EDIT = ["*** Add File: new.txt", "+hello"];
const FORMS = {
  classic: { model: "gpt-5.5", calls: [sh("echo hi"), patch(...EDIT), call("view_image", { path: "pixel.png" })] },
  lite: {
    model: "gpt-6.3-astra",
    calls: [
      js('text(await tools.exec_command({ cmd: "echo hi" }))'),
      js(`text(await tools.apply_patch(${JSON.stringify(patchText(...EDIT))}))`),
      js('image(await tools.view_image({ path: "pixel.png" }))'),
      js('text(await tools.web__run({ search_query: [{ q: "news" }] }))'),
    ],
  },
};

const CONFIG = `service_tier = "fast"
model_auto_compact_token_limit = 100000
analytics.enabled = false
features = { plugins = false, apps = false }`;

/** Returns the requests by path. */
async function converse(program, signIn, { model, calls }) {
  const box = new ChatGptBox({ model, config: CONFIG });
  const backend = await box.routeToBackend("us");
  signIn(box);
  box.write("pixel.png", PNG);
  Object.assign(box.model.routes, { "/oauth/token": issued, [SEARCH]: { output: "found" } });
  box.model.replies = [
    {
      items: [think("Planning"), { ...say("Starting."), phase: "commentary" }, calls[0]],
      headers: { "x-codex-turn-state": "state" },
    },
    ...calls.slice(1).map((item) => [item]),
    { items: [calls[0]], tokens: 150_000 },
    [{ type: "compaction", encrypted_content: "sealed" }],
    [say("finished")],
  ];
  Object.assign(backend, { routes: box.model.routes, replies: box.model.replies });
  const env = { ...box.env, CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${box.origin}/oauth/token` };
  const args = ["exec", "-s", "danger-full-access", "go", "-i", "pixel.png"];
  const child = Bun.spawn([program, ...args], { cwd: box.workspace, env, stderr: "pipe", detached: true });
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  expect([stdout, box.has("new.txt"), box.model.replies], stderr).toEqual(["finished\n", true, []]);
  const requests = [box.model, backend].flatMap((server) => [...server.requests, ...server.otherRequests]);
  return Map.groupBy(requests, ({ path }) => path);
}

function differences(theirs, ours) {
  return [...new Set([...theirs.keys(), ...ours.keys()])].flatMap((path) => {
    const [expected, actual] = [theirs.get(path), ours.get(path)];
    if (!expected || !actual) return `${expected ? "-" : "+"} request ${path}`;
    // Codex repeats its look-ups, so the last of each stands for them all.
    const isLookUp = [CHECK, MODELS, WHOAMI].includes(path);
    if (!isLookUp && expected.length !== actual.length)
      return `${actual.length} requests to ${path}, not ${expected.length}`;
    return actual.flatMap((request, index) => {
      const [a, b] = [requestFacts(expected.at(isLookUp ? -1 : index)), requestFacts(request)];
      const name = path.split("/").at(-1);
      return [
        ...[...a.difference(b)].map((fact) => `- ${name} ${fact}`),
        ...[...b.difference(a)].map((fact) => `+ ${name} ${fact}`),
      ];
    });
  });
}

/** The facts of the reserved tools, for a model that is offered all of them outside a script. */
async function reservedTools(program) {
  const box = new ChatGptBox();
  const { models } = await Bun.$`${REFERENCE} debug models --bundled`.env(box.env).json();
  const path = box.write(`${box.root}/models.json`, JSON.stringify({ models: [{ ...models[0], tool_mode: null }] }));
  const config = `model_catalog_json = "${path}"\nagents.critic.description = "Finds faults."\n${CONFIG}`;
  box.configure({ model: null, config });
  SIGN_INS["an API key"](box);
  await Bun.spawn([program, "exec", "go"], { cwd: box.workspace, env: box.env, stderr: "ignore", detached: true })
    .exited;
  return [...requestFacts(box.model.requests[0])].filter((fact) => fact.startsWith("reserved."));
}

offline(import.meta.path, () => {
  test("the schemas that the service pins are Codex's, in its order", async () => {
    const [theirs, ours] = await Promise.all([REFERENCE, EXECUTABLE].map(reservedTools));
    expect(theirs).toContain("reserved.web = run");
    expect(ours.toSorted()).toEqual(theirs.toSorted());
  });

  for (const [mode, signIn] of Object.entries(SIGN_INS)) {
    test.each(Object.keys(FORMS))(`with ${mode}, %s requests are Codex's`, async (form) => {
      const [theirs, ours] = await Promise.all(
        [REFERENCE, EXECUTABLE].map((program) => converse(program, signIn, FORMS[form])),
      );
      const unlisted = differences(theirs, ours).filter(
        (fact) => !DIFFERENCES.some(([, pattern]) => pattern.test(fact)),
      );
      expect([...new Set(unlisted)]).toEqual([]);
    });
  }
});
