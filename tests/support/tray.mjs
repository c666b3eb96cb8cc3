// The app's real tray, read and clicked over D-Bus as a desktop's panel would.
import fs from "node:fs";
import path from "node:path";

import { PNG } from "pngjs";

import { ROOT, until } from "./scratch.mjs";

/** The name that the single-instance check holds. */
const APP_NAME = "dev.agentfirewall.desktop.SingleInstance";
const ITEM = "/org/ayatana/NotificationItem/tray_icon_tray_app_agent_firewall";

/** The tray saves its icon anew, so pictures are compared by their pixels. */
const pixels = (file) => PNG.sync.read(fs.readFileSync(file)).data;

function flatten([id, properties, children]) {
  const item = {
    id,
    label: properties.label?.data.replaceAll("__", "_") ?? "",
    enabled: properties.enabled?.data ?? true,
    checked: properties["toggle-state"]?.data === 1,
  };
  return [item, ...children.flatMap((child) => flatten(child.data))];
}

export class Tray {
  constructor(desk) {
    this.desk = desk;
  }

  async #busctl(...args) {
    return JSON.parse((await this.desk.run("busctl", ["--user", "--json=short", "--", ...args])) || "{}").data;
  }

  /** The app's process id. */
  async pid() {
    const bus = "org.freedesktop.DBus";
    return (await this.#busctl("call", bus, "/", bus, "GetConnectionUnixProcessID", "s", APP_NAME))[0];
  }

  /** Calls the tray, which has a connection of its own with no well-known name. */
  async #call(verb, object, ...args) {
    const bus = "org.freedesktop.DBus";
    const [names] = await this.#busctl("call", bus, "/", bus, "ListNames");
    const candidates = this.owner && names.includes(this.owner) ? [this.owner] : names.filter((name) => name[0] === ":");
    const ask = async (name) => ({ name, data: await this.#busctl(verb, name, object, ...args) });
    const { name, data } = await Promise.any(candidates.map(ask));
    this.owner = name;
    return data;
  }

  /** Every item, those of submenus included: `{ label, enabled, checked }`. */
  async items() {
    const layout = () => this.#call("call", `${ITEM}/Menu`, "com.canonical.dbusmenu", "GetLayout", "iias", "0", "-1", "0");
    return flatten((await until(() => layout().catch(() => false), "the tray"))[1]).filter((item) => item.label);
  }

  /** Waits for the item with this label (a text or a pattern) and these properties. */
  item(label, wanted = {}) {
    const matches = (item) =>
      (label instanceof RegExp ? label.test(item.label) : item.label === label) &&
      Object.entries(wanted).every(([key, value]) => item[key] === value);
    return until(async () => (await this.items()).find(matches), `the tray item ${label} ${JSON.stringify(wanted)}`);
  }

  async click(label) {
    const { id } = await this.item(label, { enabled: true });
    const event = ["isvu", String(id), "clicked", "i", "0", "0"];
    await this.#call("call", `${ITEM}/Menu`, "com.canonical.dbusmenu", "Event", ...event);
  }

  /** Waits until the icon is the picture `icons/tray/NAME.png`. */
  async showsIcon(name) {
    const wanted = pixels(path.join(ROOT, "icons/tray", `${name}.png`));
    const property = (key) => this.#call("get-property", ITEM, "org.kde.StatusNotifierItem", key);
    const shown = async () => pixels(`${await property("IconThemePath")}/${await property("IconName")}.png`);
    await until(async () => (await shown().catch(() => undefined))?.equals(wanted), `the tray icon "${name}"`);
  }
}
