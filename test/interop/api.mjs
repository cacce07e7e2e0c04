// What the journeys do beside the browser.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

// apiAt returns a function that posts a body to a REST route or, given none, gets it.
export const apiAt = (server, token) => async (path, body) => {
  const response = await fetch(`${server}/v1/${path}`, {
    method: body ? "POST" : "GET", body: JSON.stringify(body), headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
  });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
};

export async function until(condition) {
  for (const giveUpAt = Date.now() + 60_000; !(await condition()); await setTimeout(100)) assert.ok(Date.now() < giveUpAt, `${condition} never held`);
}
