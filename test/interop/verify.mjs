// Reads a request as JSON, and prints what each library makes of it.
import { readFileSync } from "node:fs";
import { HTTP } from "cloudevents";
import { Webhook as Standard } from "standardwebhooks";
import { Webhook as Svix } from "svix";

const { secret, headers, body } = JSON.parse(readFileSync(0, "utf8"));
const only = (prefix) => Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith(prefix)));

new Svix(secret).verify(body, only("svix-"));
new Standard(secret).verify(body, only("webhook-"));
if (headers["content-type"] === "application/cloudevents+json") {
  const event = HTTP.toEvent({ headers, body });
  event.validate();
  console.log(event.type, event.id, event.data.id);
}
