import type { CompletionContext, CompletionResult, CompletionSource } from "@codemirror/autocomplete";
import type { Text } from "@codemirror/state";
import { visible } from "../lib/visible";
import { shapeAt, type Vocabulary } from "./schema";

const KEY = /^([ -]*)["']?([^"'#:{[]+)["']?:(?:\s|$)/;

/** The keys above a line, found by indentation, as half-typed YAML has no useful syntax tree. */
function parents(document: Text, lineNumber: number, depth: number): string[] {
  const path: string[] = [];
  for (let above = lineNumber - 1; above > 0 && depth > 0; above--) {
    const [, indent, key] = KEY.exec(document.line(above).text) ?? [];
    if (indent === undefined || key === undefined || indent.length >= depth) continue;
    path.unshift(key);
    depth = indent.length;
  }
  return path;
}

const scalar = (name: string) => (/^\w[\w./-]*$/.test(name) ? name : JSON.stringify(name));

export function completePolicy(vocabulary: () => Vocabulary): CompletionSource {
  return (context: CompletionContext): CompletionResult | null => {
    const line = context.state.doc.lineAt(context.pos);
    const typed = line.text.slice(0, context.pos - line.from);
    const word = context.matchBefore(/[\w./-]*/);
    if (!word || /(^|\s)#/.test(typed) || (!context.explicit && !/\w/.test(word.text))) return null;

    const path = parents(context.state.doc, line.number, typed.search(/[^ -]|$/));
    const key = KEY.exec(typed)?.[2];
    const shape = shapeAt(vocabulary(), key === undefined ? path : [...path, key]);
    const quoted = /["']$/.test(typed.slice(0, word.from - line.from));
    const options =
      key === undefined && shape.keys
        ? Object.entries(shape.keys).map(([name, about]) => ({
            label: visible(name),
            detail: about,
            apply: `${scalar(name)}: `,
          }))
        : shape.values.map((value) => ({ label: visible(value), apply: quoted ? value : scalar(value) }));
    return { from: word.from, options, validFor: /^[\w./-]*$/ };
  };
}
