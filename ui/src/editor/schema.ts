/** The policy's shape, as far as completion needs it. The engine, not this, says whether a policy is valid. */
export interface Shape {
  about?: string;
  keys?: Record<string, Shape>;
  values?: string[];
}

export interface Vocabulary {
  rules: { id: string; title: string }[];
  servers: { name: string; tools: string[] }[];
}

const yesOrNo = (about: string): Shape => ({ about, values: ["true", "false"] });

function lists(about: string, values: string[], more: Record<string, Shape> = {}): Shape {
  return {
    about,
    keys: {
      allow: { about: "only these pass", values },
      deny: { about: "always blocked", values },
      ask: { about: "held until you answer", values },
      strict: yesOrNo("block whatever is not allowed"),
      case_insensitive: yesOrNo("ignore upper and lower case"),
      ...more,
    },
  };
}

function sections({ rules, servers }: Vocabulary, tools: string[]): Record<string, Shape> {
  const tool = { about: "a tool name or pattern", values: tools };
  const key = { about: "an argument's name" };
  const schemes = ["file", "https", "http"];
  return {
    tools: lists("which tools may be called", tools),
    methods: lists("which MCP methods may be used", [
      "tools/call",
      "resources/read",
      "prompts/get",
      "sampling/createMessage",
      "elicitation/create",
    ]),
    prompts: lists("which prompts may be fetched", []),
    resources: lists("which resources may be read", [], {
      allow_schemes: { about: "only these URI schemes pass", values: schemes },
      deny_schemes: { about: "URI schemes to block", values: schemes },
      normalize: yesOrNo("normalise a URI before matching"),
    }),
    rules: {
      about: "what each built-in rule does",
      keys: Object.fromEntries(
        rules.map(({ id, title }) => [id, { about: title, values: ["block", "ask", "flag", "off"] }]),
      ),
    },
    arguments: {
      about: "your own rules on arguments",
      keys: {
        id: { about: "the rule's name" },
        tool,
        key,
        match: { about: "a pattern with * and ?" },
        regex: { about: "instead of match" },
        action: { values: ["block", "ask", "flag"] },
        reason: { about: "what the agent is told" },
      },
    },
    roles: {
      about: "how to read an argument",
      keys: { tool, key, role: { values: ["command", "sql", "path", "url", "content"] } },
    },
    exceptions: {
      about: "narrow exemptions from a rule",
      keys: {
        rule: { values: rules.map(({ id }) => id) },
        server: { values: servers.map(({ name }) => name) },
        tool,
        match: { about: "a pattern for the whole value" },
        note: { about: "why, for your later self" },
      },
    },
    inspection: {
      about: "checks on what servers send back",
      keys: {
        enabled: yesOrNo("inspect results"),
        action: { about: "for suspicious text", values: ["flag", "redact", "block"] },
        threshold: { about: "the score that counts as suspicious" },
        thresholds: {
          about: "the same, for each source",
          keys: { tools: {}, resources: {}, prompts: {}, descriptions: {} },
        },
        excerpt: yesOrNo("log the suspicious passage"),
        withhold: { about: "which changed tools to hold back", values: ["suspicious", "changed", "never"] },
      },
    },
    semantic: { about: "the scorer", keys: { threshold: { about: "the score that blocks, from 0 to 1" } } },
    containment: {
      about: "what a contained server may use",
      keys: {
        hosts: { about: "hosts it may reach" },
        read: { about: "folders it may read" },
        write: { about: "folders it may change" },
        programs: { about: "programs it may run" },
        best_effort: yesOrNo("start even if a limit cannot hold"),
      },
    },
  };
}

/** The shape that stands under `path`, a list of keys from the top of the document. */
export function shapeAt(vocabulary: Vocabulary, path: string[]): Shape | undefined {
  const server = path[0] === "servers" ? path[1] : undefined;
  const inScope = vocabulary.servers.filter(({ name }) => server === undefined || name === server);
  const keys = sections(vocabulary, [...new Set(inScope.flatMap(({ tools }) => tools))]);
  const names = Object.fromEntries(vocabulary.servers.map(({ name }) => [name, {}]));
  const top =
    server === undefined
      ? {
          version: { values: ["1"] },
          metadata: { about: "notes; no effect" },
          servers: { about: "settings for one server", keys: names },
          ...keys,
        }
      : keys;
  return path
    .slice(server === undefined ? 0 : 2)
    .reduce<Shape | undefined>((shape, key) => shape?.keys?.[key], { keys: top });
}
