// On-call comes back to one alert's link as its incident goes on: node temporal_present.mjs SERVER_URL HOOKGOV
// The receiver of the endpoint billing answers the event "answer.404" with 404, and so on.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { browser, open, screenshot } from "./browser.mjs";

const [base, binary] = process.argv.slice(2);
const hookgov = (...args) => execFileSync(binary, args, { encoding: "utf8" });
const link = `${base}/temporal/incidents/1`;
const workflows = `${base}/temporal/namespaces/default/workflows`;
const { page } = await open();
page.setDefaultTimeout(60_000);
const details = () => page.frameLocator("iframe >> visible=true").last();

async function until(what, check) {
  for (const deadline = Date.now() + 60_000; !(await check()); await page.waitForTimeout(300)) {
    assert.ok(Date.now() < deadline, `waited in vain for ${what}`);
  }
}

// follow opens an address again and again, until its facts say the text. It returns the address of the run.
async function follow(address, text) {
  await until(text, async () => {
    await page.goto(address);
    const facts = details().locator("body", { hasText: /[Aa]s of / });
    return (await facts.innerText()).includes(text);
  });
  return page.url();
}

async function runOf(id) {
  const described = await (await page.request.get(`${base}/temporal/api/v1/namespaces/default/workflows/${encodeURIComponent(id)}`)).json();
  return described.workflowExecutionInfo;
}

async function factsOf(id) {
  await until(id, () => runOf(id));
  return `${workflows}/${encodeURIComponent(id)}/${(await runOf(id)).execution.runId}/user-metadata`;
}

async function terminate() {
  await page.getByRole("button", { name: "More Actions" }).click();
  await page.getByRole("menuitem", { name: "Terminate" }).click();
  const answered = page.waitForResponse(/\/terminate/);
  await page.getByRole("dialog").getByRole("button", { name: "Terminate" }).click();
  assert.equal((await answered).status(), 200);
}

try {
  hookgov("send", "answer.404", "{}", "--priority", "critical");
  await until("the alert", () => hookgov("incident", "show", "1").includes("Printed the alert"));
  const first = await follow(link, "Open, at Tier 1");
  hookgov("send", "answer.200", "{}");
  await follow(link, "Resolved.");

  // Its run ends, and the incident reopens in another.
  await terminate();
  hookgov("send", "answer.401", "{}");
  const second = await follow(link, "HTTP 401");
  assert.notEqual(second, first);
  await screenshot(page, "temporal-reopened");

  await terminate();
  hookgov("incident", "escalate", "1");
  const third = await follow(link, "Open, at Tier 2");
  assert.notEqual(third, second);

  // A tab that was left open on a dead run leads on too.
  await follow(first, "Resolved.");
  await screenshot(page, "temporal-old-run");
  const opened = page.context().waitForEvent("page");
  await details().getByRole("link", { name: "go to the present" }).click();
  await (await opened).waitForURL(third);

  const postMortem = await factsOf("postmortem/1");
  await follow(postMortem, "Open, at Tier 2");
  hookgov("postmortem", "submit", "1", "https://docs.example.com/1");
  await follow(postMortem, "Submitted by");
  await screenshot(page, "temporal-postmortem");

  const [delivery] = hookgov("send", "answer.503", "{}", "--priority", "high").match(/[\da-f-]{36}/);
  await page.goto((await factsOf(`delivery/${delivery}`)).replace("user-metadata", "pending-activities"));
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Pause" }).click();
  await page.getByText("hookgov endpoint pause").first().waitFor();
  await screenshot(page, "temporal-pause");
} catch (error) {
  await screenshot(page, "temporal-failed");
  throw error;
} finally {
  await browser.close();
}
