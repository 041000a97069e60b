"""The clients' shared TLS context, against a real server."""

import boto3
import pytest
import trustme

from tenterhook.aws.clients import AwsError, Clients
from tests.support.receiver import Answer, Receiver

HANG_UP = Answer(200, {"Connection": "close"}, b'{"TableNames":[]}')


@pytest.fixture
def bundle(ca, tmp_path, monkeypatch):
    path = tmp_path / "authorities.pem"
    ca.cert_pem.write_to_path(str(path))
    monkeypatch.setenv("AWS_CA_BUNDLE", str(path))
    return path


def clients_of(server, monkeypatch):
    server.script("/", HANG_UP)
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url(""))
    return Clients(boto3.Session())


def test_a_new_connection_to_aws_does_not_load_the_authorities_again(ca, bundle, monkeypatch):
    with Receiver(ca) as server:
        aws = clients_of(server, monkeypatch)
        aws.get("dynamodb")
        bundle.unlink()

        answers = [aws.call("dynamodb", "list_tables")["TableNames"] for _ in range(2)]

        assert answers == [[], []]
        assert server.connections == 2


@pytest.mark.parametrize("fault", ["another authority", "another name"])
def test_the_shared_context_still_refuses_a_bad_certificate(ca, bundle, monkeypatch, fault):
    issuer, name = (trustme.CA(), "127.0.0.1") if "authority" in fault else (ca, "other.test")
    with Receiver(issuer, names=[name]) as server:
        with pytest.raises(AwsError, match="SSLError"):
            clients_of(server, monkeypatch).call("dynamodb", "list_tables")

        assert server.requests("/") == []
