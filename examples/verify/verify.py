import hmac


def verify(body, header, *secrets):
    """body: the request's bytes, before any JSON parsing. header: X-MUTX-Signature."""
    claimed = (header or "").encode(errors="replace")
    return any(
        hmac.compare_digest(claimed, b"sha256=" + hmac.digest(secret.encode(), body, "sha256").hex().encode())
        for secret in secrets
        if secret
    )
