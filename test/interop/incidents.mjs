// On-call's ways out of an incident: node incidents.mjs JOURNEY SERVER TOKEN
import assert from "node:assert/strict";
import { browser, check, open } from "./browser.mjs";

const [journey, server, token] = process.argv.slice(2);
const { page, errors, press, sees } = await open();
const button = (name) => page.getByRole("button", { name });

async function search(part) {
  await page.goto(`${server}/app/incidents`);
  await page.getByLabel("Endpoint").fill(part);
  await press("Search");
}

const journeys = {
  async rollback() {
    await search("SHIP");
    await check(page, "incidents-by-part-of-a-name");
    await press("shipping");
    await check(page, "incident-of-a-revision");
    await press("Roll back revision 2");
    await sees("This removes tax, which revision 1 lacks");
    await sees("Redelivering then sends 36 failed deliveries and 3 missed events");
    await check(page, "rollback");
    await press("Keep revision 2");
    await press("Roll back revision 2");
    await press("Roll back and redeliver");
    await sees("39 of 39 delivered");
    await press("Back to the incident");
    await sees("Rolled back revision 2, and restored revision 1");
    await sees("on-call (web app)");
    assert.equal(await button("Redeliver").count(), 0);
    await check(page, "incident-after-a-rollback");
  },

  async outbreak() {
    await search("legacy");
    await press("legacy");
    await page.getByText("Is the receiver gone for good?").click();
    await check(page, "retire");
    await press("Retire the endpoint");
    await sees("Retired legacy");

    await press("Incidents");
    await press(/storm/i);
    await check(page, "storm");
    await page.setViewportSize({ width: 360, height: 740 });
    const timeline = await page.getByRole("heading", { name: "Timeline" }).boundingBox();
    assert.ok(timeline.y < 3 * 740, `on a phone, the timeline starts ${timeline.y}px down`);
    await press("Resolve");
    await sees("still fail");
    await check(page, "storm-not-resolved");
    await press("Not ours");
    await sees("Left 60 customers' endpoints to their contacts");
    await sees("Its endpoints have all left it");
    await check(page, "storm-not-ours");
  },

  async payload() {
    await press("Health");
    await press("Pause");
    await sees("certificate expires");
    await check(page, "health-with-a-bad-payload");
    await press("Incidents");
    await press(/order\.paid/);
    await sees("email is gone");
    await check(page, "bad-payload");
    await page.getByLabel("What to do to its endpoints").selectOption("Hold for an hour of maintenance");
    await press("All its endpoints");
    await sees("It is for crm-0, crm-1, crm-2");
    await check(page, "hold-many");
    await press("Hold for an hour of maintenance");
    await sees("done for 3 endpoints");
    await press("Report");
    await page.getByLabel("Last").selectOption("1 hour");
    await press("Show by event type");
    await sees("By event type");
    await check(page, "report");
    await page.goto(`${server}/app/endpoints/vault`);
    await sees("certificate expires");
    await check(page, "endpoint-with-a-warning");
  },
};

try {
  await page.goto(`${server}/app/incidents`);
  await page.getByLabel("Token").fill(token);
  await press("Sign in");
  await page.getByRole("heading", { name: "Incidents" }).waitFor();
  await journeys[journey]();
  assert.deepEqual(errors, []);
} finally {
  await browser.close();
}
