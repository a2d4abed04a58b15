import { expect, test } from "bun:test";
import { endpointOf } from "../../src/server/remote/dial.ts";
import { Box } from "../support/box.ts";
import { PNG } from "../support/images.ts";

test("a token goes only over TLS or loopback", () => {
  const host = { ...new Box().host, env: { TOKEN: " secret\n", BROKEN: "a\r\nX-Other: b" } };
  for (const address of ["wss://example.invalid", "ws://localhost:1", "ws://127.0.0.1:1", "ws://[::1]:1"]) {
    expect(endpointOf(host, address, "TOKEN").target.token).toBe("secret");
  }
  expect(() => endpointOf(host, "ws://127.0.0.1.example.invalid", "TOKEN")).toThrow("unencrypted");
  expect(() => endpointOf(host, "ws://localhost:1", "BROKEN")).toThrow("one line");
  expect(() => endpointOf(host, "http://localhost:1")).toThrow("Use unix://");
});

test("paths keep their meaning on the way to a server", async () => {
  const box = new Box();
  expect(await endpointOf(box.host, "unix://").adapt({ config: { addDirs: ["more"] } })).toEqual({
    config: { cwd: box.workspace, addDirs: [box.path("more")] },
  });
  box.write("dot.png", PNG);
  const sent = endpointOf(box.host, "ws://localhost:1").adapt({ input: [{ type: "localImage", path: "dot.png" }] });
  expect(await sent).toEqual({ input: [{ type: "image", url: `data:image/png;base64,${PNG.toBase64()}` }] });
});
