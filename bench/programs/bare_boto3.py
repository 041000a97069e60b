"""The least that a function which calls AWS does as it starts."""

import boto3

_dynamodb = boto3.client("dynamodb")


def handler(_event: object, _context: object) -> None:
    """Only its start is measured."""
