// The staff, by single sign-on: node sign_on.mjs ALERT-LINK GROUPS-FILE BINARY.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { browser, check, open } from "./browser.mjs";

const [alertLink, groupsFile, binary] = process.argv.slice(2);
const site = new URL(alertLink).origin;
const { HOOKGOV_TOKEN: operator, ...withoutToken } = process.env;
const hookgov = (...args) => execFileSync(binary, args, { env: withoutToken, encoding: "utf8", stdio: "pipe" });

async function atProvider({ page, press }, name) {
  await page.getByPlaceholder("Enter any login").fill(name);
  await page.getByPlaceholder("and password").fill("any");
  await press("Sign-in");
  await press("Continue");
}

async function signOn(name, address = alertLink) {
  const tab = await open();
  await tab.page.goto(address);
  await tab.press("Sign in with your company's account");
  await atProvider(tab, name);
  return tab;
}

// An alert's link comes back to its page, where a responder acts.
const onCall = await open();
await onCall.page.goto(alertLink);
await check(onCall.page, "sign-on");
await onCall.press("Sign in with your company's account");
await atProvider(onCall, "on-call");
await onCall.page.waitForURL(alertLink);
await onCall.press("Acknowledge");
await onCall.sees("on-call@example.test owns it");
await check(onCall.page, "responders-incident");
await onCall.page.goto(`${site}/app/endpoints/billing`);
assert.equal(await onCall.page.getByRole("link", { name: /Edit|Send a test/ }).count(), 0);
await check(onCall.page, "responders-endpoint");
await onCall.page.goto(`${site}/temporal/incidents/1`);
await onCall.page.getByText("escalation/billing").first().waitFor();

// The same sign-in is refused a second time, and in another browser.
const callback = onCall.requests.find((request) => request.url().includes("/sign-on/callback")).url();
for (const { page, sees } of [onCall, await open()]) {
  assert.equal((await page.goto(callback)).status(), 403);
  await sees("has been used already");
}
await check(onCall.page, "replayed-sign-on");

const searcher = await signOn("searcher");
await searcher.page.waitForURL(alertLink);
assert.equal(await searcher.page.getByRole("button", { name: "Acknowledge" }).count(), 0, "it is another team's");

const support = await signOn("support", `${site}/app/deliveries`);
await support.press("invoice.paid");
await support.sees("withheld from you");
assert.doesNotMatch(await support.page.content(), /for-no-viewer/);
await check(support.page, "withheld");

const stranger = await signOn("stranger");
await stranger.sees("stranger@example.test is in no group that is let in here");
await check(stranger.page, "no-group");

// A terminal gets a token in the same way: by its own port, or by a code that is pasted.
async function login(tab, ...flags) {
  const command = spawn(binary, ["login", ...flags], { env: withoutToken });
  const exited = once(command, "exit");
  const [address] = await once(command.stdout, "data");
  await tab.page.goto(String(address).trim());
  await check(tab.page, "login");
  await tab.press("Sign the terminal in");
  if (flags.length > 0) {
    await check(tab.page, "login-code");
    command.stdin.end((await tab.page.locator("#code").textContent()) + "\n");
  }
  assert.deepEqual(await exited, [0, null]);
}
await login(onCall);
assert.match(hookgov("incident", "snooze", "1"), /Snoozed/);
assert.throws(() => hookgov("endpoint", "export"), /has the role responder/);
assert.match(hookgov("logout"), /Signed out/);
assert.throws(() => hookgov("incident", "list"), /needs a token/);
await login(onCall, "--paste");
assert.match(hookgov("incident", "list"), /billing/);

// Once the provider has removed someone and their sessions are ended, they do not get back in.
writeFileSync(groupsFile, JSON.stringify({ ...JSON.parse(readFileSync(groupsFile)), "on-call": [] }));
assert.match(hookgov("session", "end", "on-call@example.test", "--token", operator), /Ended \d sessions/);
assert.throws(() => hookgov("incident", "list"), /hookgov login/);
await onCall.page.goto(alertLink);
await onCall.sees("on-call@example.test is in no group");

const sre = await signOn("sre", `${site}/app/audit?actor=on-call@example.test`);
await sre.sees("incident 1: acknowledge");
await check(sre.page, "audit-of-a-person");
await sre.press("Clear");
await check(sre.page, "audit");
await browser.close();
