import assert from "node:assert/strict";
import { test } from "node:test";

import { project } from "../support/project.mjs";
import { administer, verdicts } from "../team/support.mjs";
import { open, tab } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

const ADMINISTRATORS = `lock:
  least_mode: enforce
  forbid_off: true
  forbid_pause: true
rules:
  rm_rf: block
  git_danger: ask
`;

test("a team's policies in a browser", async (t) => {
  const box = project(t);
  administer(box, ADMINISTRATORS);
  box.writeFiles({ ".agent-firewall.yaml": "rules:\n  persistence: flag\n" });
  box.hook("Bash", { command: "rm -rf ~/Documents" });
  const page = await browse(t, box, await serve(box));

  await t.test("locked switches are disabled, with the reason", async () => {
    await open(page, "overview");
    await page.shows("Your administrator does not allow turning protection off, pausing or Observe mode.");
    for (const toggle of await page.tab.getByRole("switch", { name: "Protection" }).all()) assert.ok(await toggle.isDisabled());
    assert.ok(await page.tab.getByRole("radio", { name: "Observe" }).isDisabled());
    assert.equal(await page.tab.getByRole("button", { name: "Pause" }).count(), 0);

    await open(page, "policy");
    await page.shows("Administrator: Ask");
    const choices = await page.tab.locator("[data-rule=git_danger] input").all();
    assert.deepEqual(await Promise.all(choices.map((choice) => choice.isDisabled())), [false, false, true, true]);
  });

  await t.test("an event says which layer decided, and offers no exception", async () => {
    await open(page, "activity");
    await page.tab.getByText("rm -rf ~/Documents").first().click();
    await page.shows("Your administrator's policy decided this, so only they can allow it.");
    assert.equal(await page.tab.getByRole("button", { name: "Allow this…" }).count(), 0);
  });

  await t.test("a click trusts the text that was shown, and no other", async () => {
    await open(page, "policy");
    await tab(page, "team");
    await page.press("Review…");
    await page.shows("The rule persistence goes from ask to flag");
    box.writeFiles({ ".agent-firewall.yaml": "rules:\n  persistence: off\n" });
    await page.press("Trust");
    await page.shows("has changed since it was shown");
    assert.deepEqual(verdicts(box, ["crontab jobs"]), ["ask"]);

    await page.press("Cancel");
    await page.press("Review…");
    await page.shows("The rule persistence goes from ask to off");
    await page.press("Trust");
    await page.shows("All of it applies, until the file changes.");
    assert.deepEqual(verdicts(box, ["crontab jobs"]), ["allow"]);
  });
  assert.deepEqual(page.errors, []);
});
