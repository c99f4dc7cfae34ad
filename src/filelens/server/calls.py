"""Runs blocking tools for the event loop: threads, cancellation, progress, and questions to the client's user."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from filelens.tools.call import Answer, Call
from filelens.tools.registry import Toolbox
from filelens.tools.reply import Reply

log = logging.getLogger(__name__)

MOST_AT_ONCE = 256
MOST_PARKED = 256
PROGRESS_SECONDS = 1.0
CHANGE_GRACE_SECONDS = 3.0
_QUICK_SECONDS = 0.002
_FORM = "form"

type Context = ServerRequestContext[Any]
type Outcome = Reply | types.InputRequiredResult


@dataclass(eq=False)
class _Job:
    call: Call
    request: object
    """What a repeat of the request must equal in order to resume this job."""
    writes: bool
    done: Future[Reply] = field(init=False)
    news: asyncio.Event = field(default_factory=asyncio.Event)
    question: tuple[types.ElicitRequest, Future[Answer]] | None = None

    def abandon(self) -> None:
        self.call.stop.set()
        self.done.cancel()
        if self.question:
            self.question[1].cancel()


class Calls:
    """The calls under way on one server."""

    def __init__(self, toolbox: Toolbox, over_http: bool) -> None:
        self._toolbox, self._over_http = toolbox, over_http
        self._loop = asyncio.get_running_loop()
        self._pool = ThreadPoolExecutor(MOST_AT_ONCE, "call")
        self._running: set[_Job] = set()
        self._parked: dict[str, _Job] = {}
        self._closing = False

    async def run_tool(self, context: Context, name: str, arguments: dict[str, Any]) -> Outcome:
        tool = self._toolbox.tools.get(name)
        work = partial(self._toolbox.run, name, arguments)
        return await self.run(context, work, (name, arguments), bool(tool and tool.writes))

    async def run(
        self, context: Context, work: Callable[[Call], Reply], request: object = None, writes: bool = False
    ) -> Outcome:
        if self._closing:
            return Reply("The server is shutting down. Try again when it is back.", is_error=True)
        job = _Job(self._toolbox.new_call(self._over_http), request, writes)
        if _shows_forms(context):
            stateless = job.call.stateless = context.protocol_version in MODERN_PROTOCOL_VERSIONS
            job.call.elicit = partial(self._ask_in_reply, job) if stateless else partial(self._ask_now, context)
        job.done = self._pool.submit(work, job.call)
        if not writes:
            # Most reads end within this time. Waiting saves a trip round the loop, and a fight for the interpreter.
            with suppress(TimeoutError):
                return job.done.result(_QUICK_SECONDS)
        self._running.add(job)
        job.done.add_done_callback(lambda _: self._from_thread(self._finished, job))
        return await self._follow(context, job)

    async def close(self) -> None:
        """Stops the reads and lets the changes finish. One that is still waiting after a while is told to give up."""
        self._closing = True
        jobs = list(self._running)
        for job in jobs:
            if not job.writes:
                job.call.stop.set()
        await asyncio.to_thread(wait, [job.done for job in jobs], CHANGE_GRACE_SECONDS)
        for job in jobs:
            job.call.stop.set()
        await asyncio.to_thread(wait, [job.done for job in jobs if job.writes])
        self._pool.shutdown(wait=False)

    def _from_thread(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def _finished(self, job: _Job) -> None:
        self._running.discard(job)
        job.news.set()

    async def _follow(self, context: Context, job: _Job) -> Outcome:
        started = time.monotonic()
        wants_progress = context.meta is not None and "progress_token" in context.meta
        try:
            while not job.done.done():
                if job.question:
                    return self._park(job, job.question[0])
                job.news.clear()
                try:
                    async with asyncio.timeout(PROGRESS_SECONDS if wants_progress else None):
                        await job.news.wait()
                except TimeoutError:
                    seconds = round(time.monotonic() - started, 1)
                    await context.session.report_progress(seconds, message=job.call.status or "working")
        except asyncio.CancelledError:
            log.info("%s was cancelled", job.call.tool)
            job.abandon()
            raise
        return job.done.result()

    def _ask_now(self, context: Context, message: str, schema: dict[str, Any]) -> Future[Answer]:
        async def ask() -> Answer:
            return _answer(await context.session.elicit_form(message, schema, context.request_id))

        return asyncio.run_coroutine_threadsafe(ask(), self._loop)

    # The stateless revision has no requests from the server. A question is the call's reply, and the client repeats
    # the call with the answer. Meanwhile the job is parked under a nonce that works once, so no answer can be replayed.

    def _ask_in_reply(self, job: _Job, message: str, schema: dict[str, Any]) -> Future[Answer]:
        answer: Future[Answer] = Future()
        form = types.ElicitRequestFormParams(message=message, requested_schema=schema)
        job.question = types.ElicitRequest(params=form), answer
        self._from_thread(job.news.set)
        return answer

    def _park(self, job: _Job, form: types.ElicitRequest) -> types.InputRequiredResult:
        if len(self._parked) >= MOST_PARKED:
            self._parked.pop(next(iter(self._parked))).abandon()
        nonce = secrets.token_urlsafe(24)
        self._parked[nonce] = job
        return types.InputRequiredResult(input_requests={_FORM: form}, request_state=nonce)

    async def resume(self, context: Context, params: types.CallToolRequestParams) -> Outcome:
        nonce = params.request_state or ""
        job = self._parked.get(nonce)
        if job is None or job.request != (params.name, params.arguments or {}):
            raise MCPError(
                types.INVALID_PARAMS, "This requestState is used up or belongs to another call. Call again without it."
            )
        del self._parked[nonce]
        response = (params.input_responses or {}).get(_FORM)
        if job.question and isinstance(response, types.ElicitResult):
            answer, job.question = job.question[1], None
            with suppress(InvalidStateError):  # the question was withdrawn
                answer.set_result(_answer(response))
        return await self._follow(context, job)


def _shows_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    # Before URL mode existed, an empty capability meant forms.
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _answer(result: types.ElicitResult) -> Answer:
    return Answer(result.action, dict(result.content or {}))
