import { expect, test } from "bun:test";
import { loadConfig } from "../../src/config/load.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { planConfinement } from "../../src/sandbox/windows/plan.ts";
import { Box } from "../support/box.ts";

const ON = '[windows]\nsandbox = "unelevated"\n';

function plan(box, config, cwd = box.workspace) {
  box.configure({ config });
  const host = { ...box.host, platform: "win32", cwd };
  const loaded = loadConfig(host, {});
  return planConfinement(sandboxPolicy(loaded, host), loaded.settings.windows);
}

const fold = (paths) => paths.map((path) => path.toLowerCase());

test("the workspace is writable, but for what steers programs outside the sandbox", () => {
  const box = new Box();
  const { writable, kept } = plan(box, `sandbox_mode = "workspace-write"\n${ON}`);
  expect(fold(writable)).toEqual(fold([box.workspace]));
  expect(fold(kept)).toEqual(fold([".agents", ".aws", ".codex", ".git"].map((name) => box.path(name))));
  expect(fold(plan(box, `sandbox_mode = "workspace-write"\n${ON}`, box.root).kept)).toContain(
    box.codexHome.toLowerCase(),
  );
  expect(plan(box, ON)).toEqual({ writable: [], kept: [], links: [], privateDesktop: true });
});

test.each([
  ["", "is off"],
  [`default_permissions = "p"\n${ON}[permissions.p.filesystem]\n":workspace_roots" = "write"`, "cannot stop reading"],
  [`default_permissions = "p"\n${ON}[permissions.p.filesystem]\n":root" = "write"`, "a whole drive"],
])("what cannot be confined is not pretended: %j", (config, reason) => {
  expect(() => plan(new Box(), config)).toThrow(reason);
});

test.each(["elevated", "mxc"])("the weaker sandbox does not take the place of Codex's %s one", (sandbox) => {
  const box = new Box();
  const policy = sandboxPolicy(loadConfig(box.host, {}), box.host);
  expect(() => planConfinement(policy, { sandbox })).toThrow(`codEx has no "${sandbox}" sandbox`);
  expect(planConfinement(policy, { sandbox: "unelevated" }).writable).toEqual([]);
});
