/** Characters that draw nothing, or that reorder their neighbours. Tabs and line feeds are left alone. */
const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u;
const SPLITTER = new RegExp(`(${HIDDEN.source})`, "u");

export const HIDDEN_CHARACTERS = new RegExp(HIDDEN.source, "gu");

export interface Piece {
  text: string;
  hidden: boolean;
}

function codePoint(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

export const hidesSomething = (text: string): boolean => HIDDEN.test(text);

/** Splits text so that each hidden character stands alone, spelt as its code point. */
export function pieces(text: string): Piece[] {
  return text
    .split(SPLITTER)
    .map((part, index) => (index % 2 ? { text: codePoint(part), hidden: true } : { text: part, hidden: false }))
    .filter((piece) => piece.text);
}

/** The same for places that take only a string: attributes and options. */
export function visible(text: string): string {
  return text.replace(HIDDEN_CHARACTERS, (character) => `‹${codePoint(character)}›`);
}
