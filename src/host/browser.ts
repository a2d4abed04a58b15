// Shows a web page, where there is a browser to do it. Callers print the address too.
import { type Host, SYSTEM_PATH } from "./host.ts";

function browserCommand({ platform, env }: Pick<Host, "platform" | "env">): string[] {
  if (platform === "win32") return [`${env.SystemRoot}\\System32\\rundll32.exe`, "url.dll,FileProtocolHandler"];
  const name = env.BROWSER || (env.WSL_DISTRO_NAME ? "wslview" : (env.DISPLAY || env.WAYLAND_DISPLAY) && "xdg-open");
  const program = name && Bun.which(name, { PATH: SYSTEM_PATH });
  return program ? [program] : [];
}

export function openInBrowser(url: string, host: Pick<Host, "platform" | "env">): void {
  const command = browserCommand(host);
  if (command.length === 0 || !/^https?:\/\//.test(url)) return;
  try {
    Bun.spawn([...command, url], { env: host.env, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
  } catch {
    // The person can still follow the printed address.
  }
}
