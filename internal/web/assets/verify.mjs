import { createHmac, timingSafeEqual } from "node:crypto";

// body: the request's bytes, before any JSON parsing.
export function verify(body, headers, secret = process.env.WEBHOOK_SECRET) {
  const { "webhook-id": id, "webhook-timestamp": time } = headers;
  const key = Buffer.from(secret.replace("whsec_", ""), "base64");
  const mac = createHmac("sha256", key).update(`${id}.${time}.`).update(body);
  const expected = Buffer.from("v1," + mac.digest("base64"));
  const claims = (headers["webhook-signature"] ?? "").split(" ").map((s) => Buffer.from(s));
  return Math.abs(Date.now() / 1000 - time) < 300 &&
    claims.some((s) => s.length === expected.length && timingSafeEqual(s, expected));
}
