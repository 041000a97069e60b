"""Both ends of a path that only makes eight DynamoDB calls and the POST."""

import json
import os
import ssl
from typing import Any

import boto3
import urllib3

_dynamodb, _sqs = boto3.client("dynamodb"), boto3.client("sqs")
_connections = urllib3.PoolManager(
    ssl_context=ssl.create_default_context(cafile=os.path.join(os.path.dirname(__file__), "ca.pem"))
)


def _read(times: int) -> None:
    key = {"p": {"S": "minimal"}, "s": {"S": "path"}}
    for _ in range(times):
        _dynamodb.batch_get_item(RequestItems={os.environ["TABLE_NAME"]: {"Keys": [key]}})


def handler(event: dict[str, Any], _context: object) -> dict[str, Any]:
    if "Records" not in event:
        _read(4)
        _sqs.send_message(QueueUrl=os.environ["DELIVERY_QUEUE_URL"], MessageBody=event["body"])
        return {"statusCode": 202, "body": "{}"}
    for record in event["Records"]:
        _read(3)
        _connections.request("POST", json.loads(record["body"])["url"], body=record["body"])
        _read(1)
    return {"batchItemFailures": []}
