import generated from "../lib/generated/policy.schema.json";

/** What completion can offer at one place. The engine, not this, says whether a policy is valid. */
export interface Shape {
  /** Each key, with a few words about it. */
  keys?: Record<string, string | undefined>;
  values: string[];
}

/** The names that only this machine knows. */
export interface Vocabulary {
  rules: { id: string; title: string }[];
  servers: { name: string; tools: string[] }[];
}

/** The parts of JSON Schema that the generated file uses. */
interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  description?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  const?: unknown;
  not?: Schema;
}

const ROOT: Schema = generated;
const METHODS = ["tools/call", "resources/read", "prompts/get", "sampling/createMessage", "elicitation/create"];
const SCHEMES = ["file", "https", "http"];

/** `schema` and all that it stands for: what it refers to, its alternatives, and the items of its list. */
function forms(schema: Schema): Schema[] {
  const target = ROOT.$defs?.[schema.$ref?.split("/").at(-1) ?? ""];
  const inner = [target, schema.items, ...(schema.anyOf ?? []), ...(schema.oneOf ?? [])];
  return [schema, ...inner.flatMap((form) => (form ? forms(form) : []))];
}

function under(schemas: Schema[], key: string): Schema[] {
  return schemas.flatMap(({ properties = {}, additionalProperties }) => {
    const child = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    return typeof child === "object" ? forms(child) : [];
  });
}

function fixedValues(schema: Schema): string[] {
  if ([schema.type].flat().includes("boolean")) return ["true", "false"];
  return (schema.enum ?? [schema.const]).filter((value) => value !== undefined && value !== null).map(String);
}

function fixedKeys(schemas: Schema[]): Shape["keys"] {
  const keys = schemas
    .flatMap(({ properties }) => Object.entries(properties ?? {}))
    .filter(([, child]) => !forms(child).some((form) => form.not))
    .map(([key, child]) => [key, child.description?.split(/\.(?:\s|$)/)[0]]);
  return keys.length > 0 ? Object.fromEntries(keys) : undefined;
}

/** The names to offer under `keys`, which start at the top level or inside a server's section. */
function knownNames({ rules, servers }: Vocabulary, keys: string[], tools: string[]): Partial<Shape> {
  const place = keys.join(".");
  if (place === "rules") return { keys: Object.fromEntries(rules.map(({ id, title }) => [id, title])) };
  if (place === "servers") return { keys: Object.fromEntries(servers.map(({ name }) => [name, undefined])) };
  if (place === "exceptions.rule") return { values: rules.map(({ id }) => id) };
  if (place === "exceptions.server") return { values: servers.map(({ name }) => name) };
  if (/^tools\.(allow|deny|ask)$|\.tool$/.test(place)) return { values: tools };
  if (/^methods\.(allow|deny|ask)$/.test(place)) return { values: METHODS };
  if (/^resources\.\w+_schemes$/.test(place)) return { values: SCHEMES };
  return {};
}

/** The shape that stands under `path`, a list of keys from the top of the document. */
export function shapeAt(vocabulary: Vocabulary, path: string[]): Shape {
  const schemas = path.reduce(under, [ROOT]);
  const server = path[0] === "servers" ? path[1] : undefined;
  const inScope = vocabulary.servers.filter(({ name }) => server === undefined || name === server);
  const tools = [...new Set(inScope.flatMap(({ tools }) => tools))];
  return {
    keys: fixedKeys(schemas),
    values: schemas.flatMap(fixedValues),
    ...knownNames(vocabulary, server === undefined ? path : path.slice(2), tools),
  };
}
