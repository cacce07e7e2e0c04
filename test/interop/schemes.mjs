// Reads a request and some secrets as JSON, and prints which of those each verifier accepts it under.
import { readFileSync } from "node:fs";
import { verify as github } from "@octokit/webhooks-methods";
import { Webhook as Standard } from "standardwebhooks";
import Stripe from "stripe";
import { Webhook as Svix } from "svix";

const { secrets, headers, body } = JSON.parse(readFileSync(0, "utf8"));
const only = (prefix) => Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith(prefix)));
const verifiers = {
  stripe: (secret) => Stripe.webhooks.constructEvent(body, headers["acme-signature"], secret),
  github: (secret) => github(secret, body, headers["x-hub-signature-256"]),
  svix: (secret) => new Svix(secret).verify(body, only("svix-")),
  standard: (secret) => new Standard(secret).verify(body, only("webhook-")),
};
for (const [scheme, verify] of Object.entries(verifiers)) {
  const accepted = [];
  for (const [name, secret] of Object.entries(secrets)) {
    if (await Promise.resolve(secret).then(verify).catch(() => false)) accepted.push(name);
  }
  console.log(`${scheme}: ${accepted.join(" ")}`.trim());
}
