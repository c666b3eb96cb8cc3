/** A character that can end a folder's name. After it, `/home/me` is the middle of another path. */
const NAME_END = /[\p{L}\p{N}_.~-]/u;

/** `text`, with `start` in place of `folder/` wherever a path begins with that folder. */
export function replaceFolder(text: string, folder: string, start: string): string {
  return text.replaceAll(`${folder}/`, (found, at: number) => (NAME_END.test(text.charAt(at - 1)) ? found : start));
}
