"""What a receiver does with a request, from the specifications and public keys alone."""

import base64
import hashlib
import hmac

import jwt

JWKS = "/v1/webhooks/jwks.json"


def verified_claims(api, request, issuer="rakerone-process"):
    token = request.headers["x-rk1-signature"]
    keys = jwt.PyJWKSet.from_dict(api.http.get(JWKS).json())
    key = keys[jwt.get_unverified_header(token)["kid"]]
    claims = jwt.decode(token, key, ["ES256"], issuer=issuer, options={"require": ["exp", "iat"]})
    digest = base64.urlsafe_b64encode(hashlib.sha256(request.body).digest())
    assert claims["bodySha256"] == digest.decode().rstrip("=")
    event = request.json()
    assert (claims["eventId"], claims["type"]) == (event["eventId"], event["type"])
    return claims


def is_signed_with(request, shared_key):
    expected = hmac.new(shared_key.encode(), request.body, hashlib.sha256).hexdigest()
    return request.params["signature"] == expected


def after(action, status):
    """A receiver's answer that waits for `action`, which so comes between two attempts."""

    def answer(_request):
        action()
        return status

    return answer
