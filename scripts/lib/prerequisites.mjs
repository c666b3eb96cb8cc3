// @ts-check
// Installs what is missing, and says so. Where it cannot, it prints the one command to run.
import fs from "node:fs";
import path from "node:path";

import { attempt, fail, output, ROOT, run, WINDOWS } from "./run.mjs";

/** @typedef {"cli" | "app" | "tests" | "agents" | "wine"} Purpose */

/** @type {Record<Purpose, string[]>} */
const DEBIAN_PACKAGES = {
  cli: ["build-essential", "pkg-config"],
  agents: ["curl", "git", "iproute2", "util-linux"],
  app: ["libwebkit2gtk-4.1-dev", "libayatana-appindicator3-dev", "librsvg2-dev", "libxdo-dev", "libdbus-1-dev"],
  wine: ["gcc-mingw-w64-x86-64-win32", "git", "wine", "wine64"],
  tests: [
    ...["xvfb", "openbox", "wmctrl", "xdotool", "webkit2gtk-driver", "fonts-dejavu-core", "chromium"],
    // The tests read the tray with systemd's busctl.
    ...["dbus-x11", "dbus-bin", "systemd", "gnome-keyring", "dunst", "libglib2.0-bin"],
    ...["git", "openssl", "procps", "rsync", "util-linux", "mount"],
  ],
};

/** From conda-forge: what the story needs on Windows. */
const WINDOWS_PROGRAMS = ["nodejs=20", "powershell=7.5", "m2-bash=5"];

/** The app's libraries on Linux systems without apt, by package manager. */
const OTHER_LINUX = {
  dnf: "sudo dnf install gcc webkit2gtk4.1-devel libappindicator-gtk3-devel librsvg2-devel libxdo-devel dbus-devel",
  pacman: "sudo pacman -S --needed base-devel webkit2gtk-4.1 libayatana-appindicator librsvg xdotool",
};

/**
 * @param {string} what
 * @param {string} command
 */
const giveUp = (what, command) => fail(`${what} Run this, then try again:\n\n  ${command}\n`);

/**
 * The system packages for these purposes, Rust, and the npm packages.
 * @param {Purpose[]} purposes
 */
export function ensureTools(...purposes) {
  if (process.platform === "darwin" && !output(["xcode-select", "-p"])) {
    giveUp("Apple's command line tools are missing.", "xcode-select --install");
  } else if (process.platform === "linux" && output(["apt-get", "--version"])) {
    ensureDebianPackages(purposes.flatMap((purpose) => DEBIAN_PACKAGES[purpose]));
  } else if (process.platform === "linux" && purposes.includes("app")) {
    ensureWebKit();
  }
  ensureRust();
  ensureFolder("node_modules", "package-lock.json", () => {
    // npm names its own script in this variable; Windows cannot start the `npm` shim directly.
    const npm = process.env.npm_execpath;
    run([...(npm ? [process.execPath, npm] : ["npm"]), "ci", "--include=dev", "--no-audit", "--no-fund"]);
  });
}

/** @param {string} name A program of the Python environment. */
export const pythonTool = (name) => path.join(ROOT, ".venv", WINDOWS ? "Scripts" : "bin", name);

export function ensurePython() {
  if (process.platform === "linux" && output(["apt-get", "--version"])) ensureDebianPackages(["python3-venv"]);
  ensureFolder(".venv", "tests/requirements.txt", () => {
    run([WINDOWS ? "python" : "python3", "-m", "venv", ".venv"]);
    run([pythonTool("python"), "-m", "pip", "install", "--quiet", "--requirement", "tests/requirements.txt"]);
  });
}

/** @param {string[]} targets */
export function ensureRustTargets(targets) {
  const missing = targets.filter((name) => !fs.existsSync(output(["rustc", "--print", "target-libdir", "--target", name]) ?? ""));
  if (missing.length > 0 && !attempt(["rustup", "target", "add", ...missing])) {
    const packages = ["rust", ...missing.map((name) => `rust-std-${name}`)].join(" ");
    fail(`Rust lacks these targets. Without rustup, install conda-forge's ${packages}, and put them first on PATH.`);
  }
}

/** Returns the folder that holds them. */
export function ensureWindowsPrograms() {
  const folder = path.join(ROOT, "target/windows-programs");
  ensureStamped(folder, WINDOWS_PROGRAMS.join(" "), () => {
    if (!output(["micromamba", "--version"])) giveUp("micromamba is missing.", '"${SHELL}" <(curl -L https://micro.mamba.pm)');
    console.log(`Installing for Windows: ${WINDOWS_PROGRAMS.join(" ")}`);
    fs.rmSync(folder, { recursive: true, force: true });
    const create = ["micromamba", "create", "--yes", "--platform", "win-64", "--prefix", folder, "--channel", "conda-forge"];
    run([...create, ...WINDOWS_PROGRAMS], { env: { ...process.env, CONDA_OVERRIDE_WIN: "10" } });
  });
  return folder;
}

/** @param {string[]} packages */
function ensureDebianPackages(packages) {
  const listing = output(["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package}\n"]) ?? "";
  const installed = new Set(listing.split("\n"));
  const missing = packages.filter((name) => !installed.has(`installed ${name}`));
  if (missing.length === 0) return;

  console.log(`Installing system packages: ${missing.join(" ")}`);
  const asRoot = process.getuid?.() === 0 ? [] : process.stdin.isTTY ? ["sudo"] : ["sudo", "--non-interactive"];
  const apt = [...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
  // An unrelated source that fails to update need not stop the install.
  attempt([...apt, "update"]);
  if (!attempt([...apt, "install", "--yes", "--no-install-recommends", ...missing])) {
    giveUp("Some system packages could not be installed.", `sudo apt-get install ${missing.join(" ")}`);
  }
}

function ensureWebKit() {
  if (output(["pkg-config", "--modversion", "webkit2gtk-4.1"])) return;
  const known = Object.entries(OTHER_LINUX).find(([manager]) => output([manager, "--version"]));
  if (known) giveUp("WebKitGTK is missing.", known[1]);
  fail("WebKitGTK 4.1 is missing. See https://tauri.app/start/prerequisites/ for your system's packages.");
}

function ensureRust() {
  if (output(["cargo", "--version"])) return;
  const rustup = "curl --proto '=https' -sSf https://sh.rustup.rs | sh";
  giveUp("Rust is missing.", WINDOWS ? "winget install Rustlang.Rustup" : rustup);
}

/**
 * Runs `install` unless `folder` was made from `list` as it is now. A linked folder is left to whoever linked it.
 * @param {string} folder
 * @param {string} list
 * @param {() => void} install
 */
function ensureFolder(folder, list, install) {
  if (fs.lstatSync(path.join(ROOT, folder), { throwIfNoEntry: false })?.isSymbolicLink()) return;
  ensureStamped(path.join(ROOT, folder), fs.readFileSync(path.join(ROOT, list), "utf8"), () => {
    console.log(`Installing ${folder} from ${list}`);
    install();
  });
}

/**
 * Runs `install` unless it has already filled `folder` with what is `wanted`.
 * @param {string} folder
 * @param {string} wanted
 * @param {() => void} install
 */
function ensureStamped(folder, wanted, install) {
  const stamp = path.join(folder, ".installed-from");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === wanted) return;
  install();
  fs.writeFileSync(stamp, wanted);
}
