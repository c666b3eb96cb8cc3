// @ts-check
// npm run test:windows [-- --test-name-pattern=P]: the main story with the Windows command line, under Wine.
// AGENT_FIREWALL_BIN names an agent-firewall.exe to test, with its examples beside it.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { ensureRustTargets, ensureTools, ensureWindowsPrograms } from "./lib/prerequisites.mjs";
import { attempt, buildUi, fail, ROOT, run } from "./lib/run.mjs";

const TARGET = "x86_64-pc-windows-gnu";
const BUILDS = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");

if (process.platform !== "linux") fail("This needs Linux. Here, `npm test` runs the same story without Wine.");
ensureTools("cli", "wine");
const programs = ensureWindowsPrograms();
if (!process.env.AGENT_FIREWALL_BIN) {
  ensureRustTargets([TARGET]);
  buildUi();
  run(["cargo", "build", "--locked", "--target", TARGET, "--package", "agent-firewall", "--bins", "--examples"]);
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "af-wine-"));
const drive = path.join(scratch, "prefix/drive_c");
/** @param {string} file */
const inWine = (file) => `Z:${path.resolve(file).replaceAll("/", "\\")}`;
const env = {
  PATH: process.env.PATH,
  HOME: scratch,
  LANG: "C.UTF-8",
  WINEPREFIX: path.dirname(drive),
  WINEDEBUG: "-all",
  WINEPATH: inWine(path.join(programs, "powershell")),
  AGENT_FIREWALL_BIN: inWine(process.env.AGENT_FIREWALL_BIN ?? path.join(BUILDS, TARGET, "debug/agent-firewall.exe")),
  STORY_REPOSITORY: inWine(path.join(scratch, "repository")),
};
process.on("exit", () => {
  // It ends the processes of this prefix only.
  attempt(["wineserver", "--kill"], { env });
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

function makeWindows() {
  // Without these two, Wine offers to download .NET and a browser.
  run(["wine", "winecfg", "-v", "win10"], { env: { ...env, WINEDLLOVERRIDES: "mscoree,mshtml=" }, stdio: "ignore" });
  // A desktop that closes while the story starts can leave Node waiting for a process that has ended.
  run(["wineserver", "--wait"], { env });
  const library = path.join(drive, "windows/system32/bcryptprimitives.dll");
  run(["x86_64-w64-mingw32-gcc", "-shared", "-o", library, "scripts/lib/bcryptprimitives.c"]);
  // MSYS2's bash, of which Git's is a build, goes where Git installs it.
  fs.cpSync(path.join(programs, "Library/usr"), path.join(drive, "Program Files/Git/usr"), { recursive: true });
  fs.symlinkSync("usr/bin", path.join(drive, "Program Files/Git/bin"));
  fs.mkdirSync(path.join(drive, "Program Files/Git/tmp"));
  // Wine's Windows PowerShell does nothing, so PowerShell 7 takes its place.
  const builtIn = path.join(drive, "windows/system32/WindowsPowerShell/v1.0");
  fs.rmSync(builtIn, { recursive: true });
  fs.cpSync(path.join(programs, "powershell"), builtIn, { recursive: true });
  fs.renameSync(path.join(builtIn, "pwsh.exe"), path.join(builtIn, "powershell.exe"));
}

makeWindows();
run([process.execPath, "tests/story/repository.mjs", path.join(scratch, "repository")]);

// Node for Windows cannot write to a pipe of Linux.
const report = path.join(scratch, "report.txt");
const file = fs.openSync(report, "a");
const story = [path.join(programs, "node.exe"), "--test-reporter=spec", ...process.argv.slice(2), "tests/story/story.test.mjs"];
console.log("Running the story under Wine");
const passed = attempt(["wine", ...story], { env, stdio: ["ignore", file, file], timeout: 15 * 60_000 });
// Wine says this whenever PowerShell lists the drives.
console.log(fs.readFileSync(report, "utf8").replace(/^wine: Read access denied for device .*\n/gm, ""));
process.exitCode = passed ? 0 : 1;
