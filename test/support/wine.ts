// The Windows build, on Windows itself or under Wine. Elsewhere, the tests that need it are skipped.
//
// For Wine, CODEX_TEST_WINE names a script that runs `SCRIPT RIG PROGRAM ARGS...`, and CODEX_TEST_WINE_RIG the folder
// that holds its prefix, pwsh/ and msys64/. Build first: npm run build -- --target x86_64-pc-windows-msvc --quick
import { test } from "bun:test";
import { join, resolve } from "node:path";
import { Box } from "./box.ts";
import { afterTest, cleanUp } from "./cleanup.ts";

const { CODEX_TEST_WINE: WINE, CODEX_TEST_WINE_RIG: RIG, CODEX_TEST_WINDOWS_PACKAGE: GIVEN } = process.env;

export const IS_NATIVE = process.platform === "win32";
export const IS_WINE = !IS_NATIVE && Boolean(WINE && RIG);
export const WINE_RIG = RIG;
export const WINDOWS_PACKAGE = GIVEN ?? join(import.meta.dir, "../../dist/x86_64-pc-windows-msvc");

/** The runs of codex.exe in the current test. */
let runs = [];
export const watchForAbort = (child) => runs.push(child);

/** C's abort() gives status 3, and Windows's fast fail gives 0xC0000409, of which Wine passes on the last byte. */
const hasAborted = ({ exitCode, signalCode }) => signalCode === "SIGABRT" || exitCode === 3 || exitCode === 9;

/** Under Wine, codex.exe can abort as it exits, in fewer than one run in a thousand. No other failure is tried again. */
export async function retryOnAbort(body) {
  runs = [];
  try {
    await body();
  } catch (error) {
    if (!runs.some(hasAborted)) throw error;
    console.warn(`codex.exe aborted, so this test runs once more. ${error.message}`);
    await cleanUp();
    await body();
  }
}

const testIf = (condition) => (name, body) =>
  test.if(condition)(name, IS_WINE ? () => retryOnAbort(body) : body, 120_000);
export const windowsTest = testIf(IS_NATIVE || IS_WINE);
export const wineTest = testIf(IS_WINE);
/** For what Wine cannot show. */
export const nativeTest = testIf(IS_NATIVE);

/** A path of this machine as a Windows program spells it. */
export const windowsPath = (path) => (IS_NATIVE ? resolve(path) : `Z:${resolve(path).replaceAll("/", "\\")}`);

const command = (argv) => (IS_NATIVE ? argv : [resolve(WINE), RIG, ...argv]);

let keeper = null;

/** Wine's services start with its first program and hold that program's output open, so this one has none. */
function keepWineRunning() {
  if (IS_NATIVE || keeper) return;
  keeper = Bun.spawn(command(["cmd.exe"]), { stdio: ["pipe", "ignore", "ignore"], detached: true });
  keeper.unref();
  // So does its desktop, with the first window.
  Bun.spawnSync(command(["cmd.exe", "/c", "start", "/wait", "cmd.exe", "/c", "exit"]), {
    stdio: ["ignore", "ignore", "ignore"],
  });
}

/** A `Box` around codex.exe. `executable` may be set to another Windows program. */
export class WindowsBox extends Box {
  executable = join(WINDOWS_PACKAGE, "bin/codex.exe");
  env = {
    // Wine makes Windows's own variables, and puts WINEPATH at the front of PATH.
    ...(IS_NATIVE ? process.env : { HOME: this.home, PATH: "/usr/bin:/bin", WINEPATH: windowsPath(`${RIG}/pwsh`) }),
    CODEX_HOME: windowsPath(this.codexHome),
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    TEST_KEY: "sk-test-secret",
  };

  /** What starts the executable from this system. */
  get command() {
    keepWineRunning();
    return command([this.executable]);
  }

  start(args, options = {}) {
    const streams = { stdin: "ignore", stdout: "pipe", stderr: "pipe" };
    const settings = { cwd: this.workspace, env: this.env, detached: !IS_NATIVE, ...streams, ...options };
    const child = Bun.spawn([...this.command, ...args], settings);
    if (this.executable.endsWith("codex.exe")) watchForAbort(child);
    afterTest(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
    return child;
  }
}
