<script lang="ts" module>
  export interface Problem {
    severity: "error" | "warning";
    message: string;
    line: number;
    column: number;
  }
</script>

<script lang="ts">
  import { autocompletion } from "@codemirror/autocomplete";
  import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
  import { yaml } from "@codemirror/lang-yaml";
  import { setDiagnostics } from "@codemirror/lint";
  import { searchKeymap } from "@codemirror/search";
  import { Compartment } from "@codemirror/state";
  import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
  import { untrack } from "svelte";
  import { HIDDEN_CHARACTERS, visible } from "../lib/visible";
  import { completePolicy } from "./complete";
  import type { Vocabulary } from "./schema";
  import { theme } from "./theme";

  interface Props {
    text: string;
    problems: Problem[];
    vocabulary: Vocabulary;
    onchange: (text: string) => void;
  }

  let { text, problems, vocabulary, onchange }: Props = $props();
  let view = $state.raw<EditorView>();
  const undoHistory = new Compartment();

  /** The document, with the line ends that the file came with. */
  const contents = ({ state }: EditorView) =>
    state.doc.sliceString(0, undefined, text.includes("\r\n") ? "\r\n" : "\n");

  function spell(code: number): HTMLElement {
    return Object.assign(document.createElement("span"), {
      className: "cm-specialChar",
      textContent: visible(String.fromCodePoint(code)),
    });
  }

  // In a shadow root CodeMirror uses constructed style sheets rather than <style>, so the CSP needs no exception.
  function mount(host: HTMLElement) {
    const editor = new EditorView({
      parent: host.attachShadow({ mode: "open" }),
      doc: untrack(() => text),
      extensions: [
        lineNumbers(),
        highlightActiveLine(),
        highlightSpecialChars({ addSpecialChars: HIDDEN_CHARACTERS, render: spell }),
        undoHistory.of(history()),
        yaml(),
        autocompletion({ override: [completePolicy(() => vocabulary)], icons: false }),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        theme,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Policy YAML", tabindex: "0" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged && !update.transactions.some((change) => change.isUserEvent("outside")))
            onchange(contents(update.view));
        }),
      ],
    });
    view = editor;
    return () => editor.destroy();
  }

  function locate({ state }: EditorView, line: number, column: number) {
    const { from, to, text } = state.doc.line(Math.min(Math.max(line, 1), state.doc.lines));
    const offset = [...text].slice(0, Math.max(column - 1, 0)).join("").length;
    const token = /^[^\s:,\]}]+/.exec(text.slice(offset))?.[0];
    return { from: from + offset, to: token ? from + offset + token.length : to };
  }

  export function jump(line: number, column: number): void {
    if (!view) return;
    const { from } = locate(view, line, column);
    view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    view.focus();
  }

  // Undo starts afresh after a text that was not typed here, or it would take back somebody else's edit unseen.
  $effect(() => {
    if (!view || contents(view) === text) return;
    const changes = { from: 0, to: view.state.doc.length, insert: text };
    view.dispatch({ changes, userEvent: "outside", effects: undoHistory.reconfigure([]) });
    view.dispatch({ effects: undoHistory.reconfigure(history()) });
  });

  $effect(() => {
    const editor = view;
    editor?.dispatch(
      setDiagnostics(
        editor.state,
        problems.map(({ severity, message, line, column }) => ({
          severity,
          message: visible(message).replace(/`([^`]+)`/g, "“$1”"),
          ...locate(editor, line, column),
        })),
      ),
    );
  });
</script>

<div class="editor" {@attach mount}></div>

<style>
  .editor {
    flex: 1;
    min-height: 0;
  }
</style>
