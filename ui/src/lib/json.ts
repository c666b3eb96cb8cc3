const TOKEN = /"(?:\\.|[^"\\])*"?|\{\}|\[\]|[{}[\],:]/gs;

/** Lays out compact JSON without parsing it, so that a long number, or text that was cut short, shows as it was sent. */
export function indented(json: string): string {
  let depth = 0;
  const lineBreak = () => `\n${"  ".repeat(Math.max(depth, 0))}`;
  return json.replace(TOKEN, (token) => {
    if (token === "{" || token === "[") depth++;
    else if (token === "}" || token === "]") depth--;
    if (["{", "[", ","].includes(token)) return token + lineBreak();
    if (["}", "]"].includes(token)) return lineBreak() + token;
    return token === ":" ? ": " : token;
  });
}
