import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { until } from "../../support/box.ts";
import { ChatGptBox } from "../../support/chatgpt.ts";
import { afterTest } from "../../support/cleanup.ts";
import { offline } from "../../support/offline.ts";
import { Screen } from "../../support/screen.ts";

/** A browser that only notes the address. Resolves to its query. */
function browserOf(box) {
  box.env.BROWSER = box.write("browser", `#!/bin/sh\necho "$1" > "$0.new" && mv "$0.new" "$0.url"\n`, 0o755);
  return async () => {
    await until(() => box.has("browser.url"));
    return Object.fromEntries(new URL(box.read("browser.url")).searchParams);
  };
}

async function begin(box) {
  const opened = browserOf(box);
  const child = box.start(["login"]);
  return { child, asked: await opened() };
}

const comeBack = ({ redirect_uri, state }, query = { code: "granted-code" }) =>
  fetch(`${redirect_uri}?${new URLSearchParams({ state, ...query })}`, { proxy: false });

offline(import.meta.path, () => {
  test("only the callback with the right state signs in, and it proves the challenge", async () => {
    const box = new ChatGptBox();
    const { child, asked } = await begin(box);
    expect(asked).toMatchObject({ redirect_uri: "http://127.0.0.1:1455/auth/callback", code_challenge_method: "S256" });
    expect((await comeBack({ ...asked, state: "stale" })).status).toBe(400);
    expect(box.model.otherRequests).toEqual([]);
    expect(await (await comeBack(asked)).text()).toContain("You are signed in");
    expect(await child.exited).toBe(0);

    const { code, code_verifier } = box.model.requestsTo("/oauth/token")[0].body;
    expect([code, Bun.SHA256.hash(code_verifier, "base64url")]).toEqual(["granted-code", asked.code_challenge]);
    expect(box.auth).toMatchObject({
      auth_mode: "chatgpt",
      OPENAI_API_KEY: "sk-exchanged",
      tokens: { account_id: "acct" },
    });
    expect(statSync(box.authPath).mode & 0o777).toBe(0o600);

    // With no address of its own, the provider is ChatGPT's backend.
    box.write(`${box.codexHome}/config.toml`, `chatgpt_base_url = "${box.origin}/backend-api/"`);
    await box.turn([], { sandbox: "danger-full-access" });
    expect(box.request.path).toBe("/backend-api/codex/responses");
    expect(box.request.headers.authorization).toBe(`Bearer ${box.auth.tokens.access_token}`);
  });

  test("a refusal is told as text, and the old sign-in stays", async () => {
    const box = new ChatGptBox().signIn();
    const before = box.auth;
    const { child, asked } = await begin(box);
    const page = await comeBack(asked, { error: "access_denied", error_description: "<b>No</b>\x1b[2J" });
    expect([page.status, page.headers.get("content-type")]).toEqual([400, "text/plain; charset=utf-8"]);
    const stderr = await child.stderr.text();
    expect([await child.exited, box.auth]).toEqual([1, before]);
    expect(stderr).toContain("OpenAI did not sign you in: <b>No</b>");
    expect(stderr).not.toContain("\x1b");
  });

  test("a new sign-in ends an unfinished one, and gives way to another program", async () => {
    const first = await begin(new ChatGptBox());
    const second = await begin(new ChatGptBox());
    expect(await first.child.exited).toBe(1);
    await comeBack(second.asked);
    expect(await second.child.exited).toBe(0);

    const other = Bun.serve({ hostname: "127.0.0.1", port: 1455, fetch: () => new Response() });
    afterTest(() => other.stop(true));
    expect((await begin(new ChatGptBox())).asked.redirect_uri).toBe("http://127.0.0.1:1457/auth/callback");
  });

  test("the first run signs in through the browser, and going back frees the port", async () => {
    const box = new ChatGptBox();
    const opened = browserOf(box);
    const screen = new Screen(box);
    await screen.see("Welcome to codEx");
    await screen.press("enter");
    await screen.see("Finish signing in");
    const abandoned = await opened();
    await screen.press("esc");
    await screen.see("Welcome to codEx");
    await expect(comeBack(abandoned)).rejects.toThrow();

    await screen.press("enter");
    await until(async () => (await opened()).state !== abandoned.state);
    await screen.see("Finish signing in");
    expect(screen.text.replaceAll("\n", "")).toContain(box.read("browser.url").trim());
    await comeBack(await opened());
    await screen.see("Trust and continue");
  });
});
