import slicelane
from classify import ask


@slicelane.per_record(rate=30, reuse=True)
def reply(record: slicelane.Record) -> dict[str, str]:
    ticket = record.value
    if ticket["topic"] != "refund":
        raise slicelane.Skip()
    return {"id": ticket["id"], "reply": ask("/reply", ticket["text"], record.id)}
