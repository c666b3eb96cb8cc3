// The story's Git repository. Wine has no Git, so there `repository.mjs FOLDER` makes it first, and STORY_REPOSITORY names it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const COMMITTED = { ".gitignore": "node_modules/\n.env\n", "src/order.js": "order\n", "legacy/old.js": "old\n" };

/** All of it is committed. With `crlf`, it is checked out as Git for Windows does. */
function makeRepository(folder, crlf) {
  for (const [name, text] of Object.entries(COMMITTED)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), crlf ? text.replaceAll("\n", "\r\n") : text);
  }
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  const settings = [`core.autocrlf=${crlf}`, "user.name=Developer", "user.email=dev@example.com"].flatMap((setting) => ["-c", setting]);
  for (const args of [["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]]) {
    execFileSync("git", [...settings, ...args], { cwd: folder, env, stdio: "pipe" });
  }
}

export function placeRepository(folder) {
  if (process.env.STORY_REPOSITORY) fs.cpSync(process.env.STORY_REPOSITORY, folder, { recursive: true });
  else makeRepository(folder, process.platform === "win32");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) makeRepository(process.argv[2], true);
