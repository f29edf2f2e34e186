import json
import os
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import slicelane


@dataclass
class Ticket:
    id: str
    text: str


def ask(path: str, text: str, key: str) -> str:
    request = Request(os.environ["API_URL"] + path, text.encode(), {"Idempotency-Key": key})
    try:
        with urlopen(request, timeout=30) as response:
            answer = json.load(response)
    except HTTPError as error:
        if error.code == 429:
            raise slicelane.RetryAfter(float(error.headers.get("Retry-After", 0))) from error
        if error.code == 401:
            raise slicelane.Fatal("the API refuses our key") from error
        raise  # any other error tries this record again
    slicelane.add_total("cents", answer["cents"])
    return str(answer["text"])


@slicelane.per_record(rate=30, reuse=True, budget={"cents": 500})
def classify(record: slicelane.Record[Ticket]) -> dict[str, str]:
    ticket = record.value
    if not ticket.text:
        raise slicelane.Reject("the ticket is empty")
    return {"id": ticket.id, "text": ticket.text, "topic": ask("/classify", ticket.text, record.id)}
