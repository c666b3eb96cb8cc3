import { mount } from "svelte";
import App from "./App.svelte";
import { app } from "./lib/app.svelte";
import { inApp, takeTokenFromAddress } from "./lib/backend";

takeTokenFromAddress();
addEventListener("hashchange", () => {
  if (takeTokenFromAddress()) location.reload();
});
// The webview's own menu offers Back and Reload, which belong in a browser. Copy and Paste stay.
addEventListener("contextmenu", (event) => {
  const onText = event.target instanceof Element && event.target.matches("input, textarea, .editor");
  if (inApp && !onText && getSelection()?.isCollapsed) event.preventDefault();
});
void app.start();
mount(App, { target: document.body });
