import { mount } from "svelte";
import App from "./App.svelte";
import { app } from "./lib/app.svelte";
import { takeTokenFromAddress } from "./lib/backend";

takeTokenFromAddress();
addEventListener("hashchange", () => {
  if (takeTokenFromAddress()) location.reload();
});
void app.start();
mount(App, { target: document.body });
