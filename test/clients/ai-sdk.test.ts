// ai-sdk-provider-codex-cli, which runs either `codex exec` or the app server for Vercel's AI SDK.
import { describe, expect, test } from "bun:test";
import { PNG } from "../support/images.ts";
import { say, sh } from "../support/model.ts";
import { installAiSdkProvider } from "../support/peers.ts";
import { clientBox, clientSteps, inNode, refusedKey, sentImages, sentText, spentQuota } from "./steps.ts";

const MODULES = await installAiSdkProvider();

/** Makes one call of the AI SDK's. */
function generate(box, mode, replies, given = {}) {
  box.model.replies = replies;
  const step = async ({ executable, cwd, mode, kind, options }, codex, ai, { z }) => {
    const shared = { codexPath: executable, cwd, logger: false };
    const provider =
      mode === "exec"
        ? codex.createCodexExec({ defaultSettings: { ...shared, sandboxMode: "workspace-write" } })
        : codex.createCodexAppServer({ defaultSettings: { ...shared, sandboxPolicy: "workspace-write" } });
    const request = { model: provider("gpt-5.5"), maxRetries: 0, ...(options ?? { prompt: "go" }) };
    try {
      if (kind === "models") return (await provider.listModels()).models;
      if (kind === "stream") return await Array.fromAsync(ai.streamText(request).stream);
      if (kind === "object")
        return (await ai.generateObject({ ...request, schema: z.object({ n: z.number() }) })).object;
      const { text, usage, finishReason, finalStep } = await ai.generateText(request);
      return { text, usage, finishReason, metadata: finalStep.providerMetadata };
    } catch (error) {
      return { finishReason: "error", error: error.message };
    } finally {
      await provider.close?.();
    }
  };
  return inNode(box, MODULES, step, { mode, ...given });
}

clientSteps(import.meta.path, () => {
  describe.each(["exec", "app-server"])("%s", (mode) => {
    test("a prompt with an image gets its text and its usage", async () => {
      const box = clientBox();
      const content = [{ type: "file", mediaType: "image/png", data: PNG.toString("base64") }];
      const messages = [{ role: "user", content: [{ type: "text", text: "look" }, ...content] }];
      expect(await generate(box, mode, [[say("A dot")]], { options: { messages } })).toMatchObject({
        text: "A dot",
        finishReason: "stop",
        usage: { inputTokens: 100, outputTokens: 10 },
      });
      expect(sentImages(box)).toHaveLength(1);
    });

    test("a stream has the tool's call, its result and the text", async () => {
      const parts = await generate(clientBox(), mode, [[sh("echo $((6 * 7))")], [say("Said")]], { kind: "stream" });
      const all = (type) => parts.filter((part) => part.type === type);
      expect(all("tool-call")).toMatchObject([{ toolName: "exec" }]);
      expect(JSON.stringify(all("tool-result"))).toContain("42\\n");
      expect([all("text-delta").map(({ text }) => text), parts.at(-1).finishReason]).toEqual([["Said"], "stop"]);
    });

    test("an object follows its schema", async () => {
      const box = clientBox();
      expect(await generate(box, mode, [[say('{"n":1}')]], { kind: "object" })).toEqual({ n: 1 });
      expect(box.request.body.text.format.schema.properties).toEqual({ n: { type: "number" } });
    });

    test.each([
      ["a refused key", refusedKey],
      ["a spent quota", spentQuota],
    ])("%s is no empty answer", async (_, reply) => {
      const box = clientBox();
      const result = await generate(box, mode, [reply()]);
      expect(box.model.requests).toHaveLength(1);
      expect(result.finishReason).toBe("error");
    });
  });

  test("the server lists its models", async () => {
    const models = await generate(clientBox(), "app-server", [], { kind: "models" });
    expect(models.map(({ id }) => id)).toContain("gpt-5.5");
  });

  test("a persistent thread goes on in a later server", async () => {
    const box = clientBox();
    const ask = (prompt, settings) =>
      generate(box, "app-server", [], { options: { prompt, providerOptions: { "codex-app-server": settings } } });
    const { metadata } = await ask("FIRST", { threadMode: "persistent" });
    await ask("SECOND", { threadId: metadata["codex-app-server"].threadId });
    expect(sentText(box)).toMatch(/FIRST.*SECOND/s);
  });
});
