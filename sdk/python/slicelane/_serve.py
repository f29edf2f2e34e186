"""This side of the protocol in internal/transport/process/doc.go. The engine has every rule, and this only makes calls."""

from __future__ import annotations

import decimal
import inspect
import os
import signal
import sys
import time
import traceback
from collections.abc import AsyncIterable, Callable, Coroutine, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple

from ._call import Attempt, Calls, Record, Reject, Slice
from ._errors import Answer, describe, failure
from ._foreign import rows_of
from ._job import Flow, Job, flows_of, jobs_of
from ._json import Unwritable, line, line_of, parse, text_of
from ._load import load
from ._modules import noting_reads, pin_sources
from ._outputs import Outputs
from ._records import record_reader
from ._strays import Strays
from ._types import is_struct

if TYPE_CHECKING:
    from ._loop import Loop

PROTOCOL = 1
REQUESTS, ANSWERS = 3, 4
MAX_ANSWER_MIB = 256
# The engine limits the calls, but a request may come before the thread that has answered is free. Lambda allows 1,024 in all.
MAX_THREADS = 640 if "AWS_LAMBDA_FUNCTION_NAME" in os.environ else 1 << 16


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


async def collect(outputs: AsyncIterable[object]) -> list[object]:
    return [output async for output in outputs]


def listed(result: object) -> object:
    """Run a handler of many outputs to its end, which a generator has yet to do."""
    if (rows := rows_of(result)) is not None:
        return rows
    if isinstance(result, Mapping | str | bytes) or not isinstance(result, Iterable | None) or hasattr(result, "columns") or is_struct(type(result)):
        return result
    outputs = [] if result is None else list(result)
    if any(type(output) is CoroutineType for output in outputs):
        raise TypeError("an output is a coroutine, whose work has not been done: await it")
    return outputs


def slice_of(lines: list[bytes], read: Callable[[bytes], Record[Any]], outputs: Outputs) -> Slice[Any]:
    """Return the records that fit the handler's type. The others are rejected, and keep their places."""
    fitting, unfit = {}, {}
    for place, text in enumerate(lines):
        try:
            fitting[place] = read(text)
        except Reject as error:
            unfit[place] = str(error)
    records = Slice(list(fitting.values()))
    records._places, records._rejects, records._outputs = {id(record): place for place, record in fitting.items()}, unfit, outputs
    return records


class Yielded(NamedTuple):
    """The outputs of a per-record handler that is a generator. A list that one returns is a single output."""

    outputs: Any


def outputs_of(values: list[object], outputs: Outputs) -> str:
    texts = []
    for n, value in enumerate(values):
        try:
            texts.append(outputs.text_of(value))
        except Unwritable as error:
            raise error.within(f"outputs[{n}]") from None
    return f'"outputs":[{",".join(texts)}]'


def results_of(result: object, records: Slice[Any], outputs: Outputs) -> str:
    """Return what a per-slice call has given, as members of its answer."""
    if records._unwritable:
        raise records._unwritable
    if not isinstance(result, list):
        raise Unwritable(f"a per-slice job returns a list or a table of outputs, or None, and not a {type(result).__name__}")
    emitted = ",".join(f'"{place}":[{",".join(some)}]' for place, some in records._texts.items())
    return f'"emitted":{{{emitted}}},{outputs_of(result, outputs)},"rejects":{text_of(records._rejects)},"skips":{text_of(records._skips)}'


def done(call: int, result: object, records: Slice[Any] | None, totals: list[tuple[str, str]], outputs: Outputs) -> bytes:
    """Return the answer of a handler that has returned. A fault in its result is no error, since that would repeat the call."""
    try:
        if records is not None:
            members = results_of(result, records, outputs)
        elif type(result) is Yielded:
            members = outputs_of(result.outputs, outputs)
        else:
            members = f'"output":{outputs.text_of(result)}'
        if outputs.new_types:
            members, outputs.new_types = f'"types":{text_of(outputs.new_types)},{members}', []
        if totals:
            members += f',"totals":{text_of(totals)}'
        message = line_of(f'{{"call":{call},{members}}}')
        if len(message) > MAX_ANSWER_MIB << 20:
            raise Unwritable(f"the result is over {MAX_ANSWER_MIB} MiB: return less, or lower --slice-size")
    except Exception as error:
        return line({"call": call, "outcome": "reject", "acted": True, "error": str(error), "totals": totals})
    return message


class Server:
    def __init__(self) -> None:
        self.answers = open(ANSWERS, "wb")  # noqa: SIM115 - it lasts as long as the process
        self.threads = ThreadPoolExecutor(MAX_THREADS)
        self.strays = Strays(self.send)

    @cached_property
    def loop(self) -> Loop:
        from ._loop import Loop

        return Loop(self.strays)

    def send(self, message: bytes) -> None:
        self.answers.write(message)
        self.answers.flush()

    def calls(self, job: Job, request: dict[str, Any], lines: list[bytes]) -> Generator[Coroutine[Any, Any, object], object, None]:
        """Make a request's calls in order. It yields what must be awaited, so that sync and async jobs share it."""
        call, until = request["call"], float(request["until"])
        attempt = Attempt(request.get("batch", ""), request.get("slice", 0), request.get("attempt", 0), request.get("params") or {})
        attempt.token = request.get("token", "")
        Calls.current.set(attempt)
        setup, parallel, per_slice = request.get("setup"), request.get("parallel"), job.per == "slice"
        Calls.alone = None if parallel else attempt
        write, flush = self.answers.write, self.answers.flush
        types = request.get("types") or {}
        read, outputs = record_reader(job.signature[0], types), Outputs(request.get("nan", False), bool(types))
        records = None
        for n in range(1 if setup or per_slice else len(lines)):
            if ((n or parallel) and time.time() >= until) or (self.strays.failed and not setup):
                return self.send(line({"call": call, "outcome": "unstarted"}))
            attempt._unawaited, attempt._answered = "", False
            try:
                if setup:
                    result = job.setup() if job.setup else None
                elif per_slice:
                    records = slice_of(lines, read, outputs)
                    result = job.handler(records) if records.records else None
                    result = collect(result) if isinstance(result, AsyncIterable) else result
                else:
                    result = job.handler(read(lines[n]))
                if type(result) is CoroutineType:
                    result = yield result
                if setup:
                    result = None
                elif per_slice:
                    result = listed(result)
                elif type(result) is GeneratorType:
                    result = Yielded(listed(result))
                elif type(result) is AsyncGeneratorType:
                    result = Yielded(listed((yield collect(result))))
            except BaseException as error:  # sys.exit too, which would otherwise end a thread in silence
                totals, attempt._totals, attempt._answered = attempt._totals, [], True
                answer = {"call": call} | failure(error) | {"totals": totals}
                self.send(line(answer))
                if answer["outcome"] not in ("reject", "skip"):
                    return None
            else:
                totals, attempt._totals, attempt._answered = attempt._totals, [], True
                if records is not None:
                    records._closed = True
                if attempt._unawaited:
                    self.strays.fail(f"a call has returned, but its {attempt._unawaited}")
                write(done(call, result, records, totals, outputs))
                flush()
        return None

    def run_here(self, calls: Generator[Coroutine[Any, Any, object], object, None]) -> None:
        for coroutine in calls:  # a plain function has returned one
            self.loop.run(self.run_on_loop(calls, coroutine)).result()

    def run_beside(self, calls: Generator[Coroutine[Any, Any, object], object, None]) -> None:
        """Run on a thread, in a copy of the context that the file and its setup have left."""
        decimal.setcontext(decimal.getcontext().copy())  # a call may change it in place
        self.run_here(calls)

    async def run_on_loop(self, calls: Generator[Coroutine[Any, Any, object], object, None], first: Any = None) -> None:
        try:
            coroutine = first or next(calls)
            while True:
                step: Callable[[Any], Any] = calls.send
                try:
                    result = await coroutine
                except BaseException as error:
                    step, result = calls.throw, error
                coroutine = step(result)
        except StopIteration:
            pass

    def serve(self, defined: list[Job]) -> None:
        jobs = {job.name: job for job in defined}
        _ = self.loop if any(is_async(job.handler) for job in defined) else None  # before any call waits for that
        with open(REQUESTS, "rb") as requests:
            for header in requests:
                request = parse(header.decode())[0]
                job = jobs[request["job"]]
                calls = self.calls(job, request, [requests.readline() for _ in range(request.get("records", 0))])
                if is_async(job.setup if request.get("setup") else job.handler):
                    self.loop.run(self.run_on_loop(calls)).add_done_callback(check)
                elif request.get("parallel"):
                    self.threads.submit(copy_context().run, self.run_beside, calls).add_done_callback(check)
                else:  # on the thread that imported the file and ran its setup, which a connection may insist on
                    self.run_here(calls)

    def close(self) -> None:
        if "loop" in vars(self):
            self.loop.close()


def check(request: Any) -> None:
    """End the process if a request could not be answered, or the engine would wait for that."""
    if error := request.exception():
        traceback.print_exception(error)
        os._exit(1)


def description_of(job: Job) -> Answer:
    record, output = job.signature
    return {
        "name": job.name, "per": job.per, "options": job.options, "blocking": not is_async(job.handler),
        "fields": record.field["of"] if record else None, "output": output,
    }


def description_of_flow(flow: Flow, jobs: list[Job]) -> Answer:
    names = {id(job.handler): job.name for job in jobs}
    return {"name": flow.name, "steps": [names[id(step)] for step in flow.steps]}


def introduce(path: Path, digests: bool) -> tuple[list[Job], bytes]:
    """Load a file, and return its jobs with the first message."""
    if digests:
        from ._digest import code_of  # before the project's folder can hide what that imports

        pin_sources()
    before = set(sys.modules)
    with noting_reads() if digests else nullcontext(set[str]()) as read:
        module = load(path)
    defined = jobs_of(module)
    jobs = [description_of(job) for job in defined]
    for job, said in zip(defined, jobs, strict=True) if digests else ():
        said["code"] = code_of(job, module.__name__, str(path), before) | {"read": sorted(read)}
    flows = [description_of_flow(flow, defined) for flow in flows_of(module)]
    return defined, line({"protocol": PROTOCOL, "jobs": jobs + flows})


def main() -> None:
    for descriptor in REQUESTS, ANSWERS:
        os.set_inheritable(descriptor, False)
    # A service manager signals every process. The engine then lets calls finish, and ends this one itself.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    decimal.getcontext()  # made now, it is also the one that an async setup changes
    server = Server()
    try:
        defined, hello = introduce(Path(sys.argv[1]), "--digest" in sys.argv[2:])
    except BaseException as error:
        server.send(line({"protocol": PROTOCOL, "error": f"{describe(error)}\nThe Python is {sys.executable}."}))
        return
    server.send(hello)
    server.strays.watch()
    try:
        server.serve(defined)
    finally:
        server.close()
