import base64, hmac, os, time

# body: the request's bytes, before any JSON parsing.
def verify(body, headers):
    sent = headers.get("webhook-timestamp", "")
    key = base64.b64decode(os.environ["WEBHOOK_SECRET"].removeprefix("whsec_"))
    signed = f"{headers.get('webhook-id')}.{sent}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    claims = headers.get("webhook-signature", "").encode().split()
    genuine = any(hmac.compare_digest(claim, expected) for claim in claims)
    return genuine and abs(time.time() - int(sent)) < 300
