import { createHmac, timingSafeEqual } from "node:crypto";

// body: the request's bytes, before any JSON parsing. header: X-MUTX-Signature.
export function verify(body, header, ...secrets) {
  const claimed = Buffer.from(header ?? "");
  return secrets.filter(Boolean).some((secret) => {
    const expected = Buffer.from("sha256=" + createHmac("sha256", secret).update(body).digest("hex"));
    return claimed.length === expected.length && timingSafeEqual(claimed, expected);
  });
}
