/** How the state of a server or a hook is said and drawn. */
import type { Protection } from "../../lib/generated/api";
import type { Look } from "../../lib/words";

export const PROTECTIONS: Record<Protection, Look> = {
  protected: { label: "Protected", icon: "protected", tone: "good" },
  ready: { label: "From next start", icon: "restart", tone: "good" },
  hooked: { label: "Covered by hook", icon: "protected", tone: "accent" },
  partial: { label: "Partly protected", icon: "exposed", tone: "warn" },
  bypassed: { label: "Restart needed", icon: "restart", tone: "warn" },
  observing: { label: "Only observed", icon: "eye", tone: "watch" },
  off: { label: "Protection off", icon: "off", tone: "plain" },
  failing: { label: "Not working", icon: "warning", tone: "bad" },
  needs_sign_in: { label: "Needs sign-in", icon: "lock", tone: "bad" },
  unprotected: { label: "Not protected", icon: "exposed", tone: "warn" },
  disabled: { label: "Disabled", icon: "off", tone: "plain" },
};

export const isCovered = (state: Protection): boolean => ["protected", "ready", "hooked"].includes(state);
