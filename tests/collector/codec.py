"""Reads OTLP requests and writes replies with the official definitions, one line of JSON for each."""

import base64
import json
import sys

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)


def decode(body: bytes, is_json: bool) -> object:
    request = ExportLogsServiceRequest()
    if is_json:
        json_format.Parse(body, request)
    else:
        request.ParseFromString(body)
    return json_format.MessageToDict(request)


def encode(reply: object, is_json: bool) -> str:
    response = json_format.Parse(json.dumps(reply), ExportLogsServiceResponse())
    body = json_format.MessageToJson(response).encode() if is_json else response.SerializeToString()
    return base64.b64encode(body).decode()


for line in sys.stdin:
    job = json.loads(line)
    if "request" in job:
        print(json.dumps(decode(base64.b64decode(job["request"]), job["isJson"])), flush=True)
    else:
        print(json.dumps(encode(job["reply"], job["isJson"])), flush=True)
