/** How the backend's terms are said and drawn. Each has a word and a shape as well as a colour. */
import type { IconName, Tone } from "../components/icons";
import type { Action, Approval, Authority, Decision, Event, Highlights, Layer, Lock, Mode, State, Status } from "./generated/api";

export interface Look {
  label: string;
  icon: IconName;
  tone: Tone;
}

export const DECISIONS: Record<Decision, Look> = {
  blocked: { label: "Blocked", icon: "blocked", tone: "bad" },
  would_block: { label: "Would block", icon: "eye", tone: "watch" },
  flagged: { label: "Flagged", icon: "flag", tone: "warn" },
  allowed: { label: "Allowed", icon: "check", tone: "plain" },
};

/** A held call reads by its answer, where there is one. */
const ANSWERS: Partial<Record<Approval, Look>> = {
  approved: { label: "Approved", icon: "passed", tone: "good" },
  denied: { label: "Denied", icon: "blocked", tone: "bad" },
  deferred: { label: "Asked", icon: "ask", tone: "accent" },
};

export const HIGHLIGHTS: Record<keyof Highlights, Look> = {
  saved: { label: "Work saved", icon: "undo", tone: "good" },
  masked: { label: "Secrets masked", icon: "lock", tone: "accent" },
  hijacks: { label: "Hijacks held", icon: "exposed", tone: "warn" },
};

export const ACTIONS: Record<Action, Look> = {
  block: { label: "Block", icon: "blocked", tone: "bad" },
  ask: { label: "Ask", icon: "ask", tone: "accent" },
  flag: { label: "Flag", icon: "flag", tone: "warn" },
  allow: { label: "Allow", icon: "check", tone: "good" },
};

export const STATES: Record<State, Look & { headline: string }> = {
  off: { label: "Off", headline: "Protection is off", icon: "off", tone: "bad" },
  paused: { label: "Paused", headline: "Protection is paused", icon: "pause", tone: "warn" },
  unprotected: { label: "Unprotected", headline: "Nothing is behind the firewall", icon: "exposed", tone: "warn" },
  observing: { label: "Observing", headline: "Only watching", icon: "eye", tone: "watch" },
  enforcing: { label: "Enforcing", headline: "Protection is on", icon: "protected", tone: "good" },
  containing: { label: "Containing", headline: "Protection is on, with sandboxes", icon: "box", tone: "good" },
};

/** A scorer that gives no answer blocks every call, whatever the switches say. */
const UNSCORED = { label: "Blocking", headline: "Calls are being blocked", icon: "warning", tone: "bad" } as const;

export const lookOfStatus = ({ state, concerns }: Status) =>
  concerns.some(({ kind }) => kind === "scorer") ? UNSCORED : STATES[state];

export const MODES: Record<Mode, string> = {
  observe: "Everything passes. What would have been blocked is logged.",
  enforce: "Dangerous actions are blocked, or held until you answer.",
  contain: "Enforces, and starts each local server in a sandbox.",
};

export const LAYERS: Record<Layer, string> = {
  pipeline: "Unreadable or over a limit",
  policy: "Your policy",
  hard_rule: "Built-in rule",
  semantic: "Scorer",
  inspection: "Inspection of results",
  containment: "Sandbox",
};

export const AUTHORITIES: Record<Authority, string> = {
  user: "Your policy",
  project: "The project's policy",
  administrator: "Your administrator's policy",
};

/** What the administrator has locked, as a sentence; empty if nothing is. */
export function lockedSwitches({ leastMode, forbidOff, forbidPause }: Lock): string {
  const forbidden = [
    forbidOff && "turning protection off",
    forbidPause && "pausing",
    leastMode === "enforce" && "Observe mode",
    leastMode === "contain" && "any mode but Contain",
  ].filter((what) => typeof what === "string");
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(forbidden);
  return list && `Your administrator does not allow ${list}.`;
}

const APPROVALS: Record<Approval, string> = {
  approved: "It was held, and you allowed it.",
  denied: "It was held, and you denied it.",
  timed_out: "It was held, and blocked when nobody answered in time.",
  unanswerable: "It needed your approval, and was blocked because nobody could be asked.",
  withdrawn: "It was held, and the agent cancelled it.",
  deferred: "It was handed to the agent’s own prompt, and the answer is not known.",
};

const OUTCOMES: Record<Decision, string> = {
  allowed: "It was allowed.",
  flagged: "It passed, and was flagged.",
  would_block: "It passed because the mode was Observe. Enforce would have stopped it.",
  blocked: "It was blocked.",
};

export const outcomeOf = ({ decision, approval }: Pick<Event, "decision" | "approval">): Look =>
  (approval && ANSWERS[approval]) ?? DECISIONS[decision];

export const lastPart = (path = ""): string => path.split(/[/\\]/).findLast(Boolean) ?? path;

export const lookOf = (event: Event): Look =>
  event.transport === "system" ? { label: "Notice", icon: "info", tone: "accent" } : outcomeOf(event);

export const subjectOf = (event: Event): string => event.name ?? event.method ?? "";

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // Arguments that were cut short are shown as they are.
    return json;
  }
}

/** One line on what an event was about. */
export function gistOf(event: Event): string {
  const { offence } = event;
  if (event.transport === "system") return event.reason ?? "";
  if (event.exposed) return `showed the model ${event.exposed.join(", ")}`;
  if (event.masked) return `returned ${event.masked.join(", ")}, which was masked`;
  // The offence of a hijack is only where the call would go.
  if (offence && event.policyRule !== "hijack")
    return (
      (offence.before.length > 80 ? `…${offence.before.slice(-20)}` : offence.before) + offence.marked + offence.after
    );
  const value = parse(event.arguments ?? "");
  const parts: unknown[] = typeof value === "object" && value ? Object.values(value) : [value];
  const words = parts.map((part) => (typeof part === "string" ? part : JSON.stringify(part))).join("  ");
  return event.uri ?? (words || (event.reason ?? ""));
}

function deed(event: Event, host: string): string {
  const agent = host || "An agent";
  const server = event.server ?? "a server";
  const subject = subjectOf(event);
  if (event.transport === "egress") return `From its sandbox, ${server === "built-in" ? agent : server} tried to reach ${event.uri ?? subject}.`;
  if (event.transport === "gateway") return `A client sent ${subject} to the REST gateway.`;
  if (event.transport === "hook" && event.direction === "server->client")
    return `${agent} got the result of its tool ${subject}.`;
  if (event.transport === "hook") return `${agent} wanted to use its tool ${subject}.`;
  if (event.diff) return `The definition of ${subject} on ${server} changed.`;
  if (event.direction === "server->client") {
    const what = event.method === "tools/call" ? `the result of ${subject}` : `a message${subject && ` (${subject})`}`;
    return `The server ${event.server ?? ""} sent ${host || "the agent"} ${what}.`;
  }
  if (event.uri) return `${agent} asked ${server} for ${event.uri}.`;
  if (event.method === "tools/call") return `${agent} called ${subject} on ${server}.`;
  return `${agent} sent ${subject || "a message"} to ${server}.`;
}

/** What happened, in sentences. The store's `search/sentences.rs` lists their words, so that search finds them. */
export function storyOf(event: Event, host: string): string {
  return `${deed(event, host)} ${event.approval ? APPROVALS[event.approval] : OUTCOMES[event.decision]}`;
}
