"""One call to a language model, tried again while its faults may pass."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Protocol, TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
)

from cortiq.prompt.parser import MAX_REPLY_CHARACTERS
from cortiq.prompt.request import Request
from cortiq.prompt.tokens import count_tokens, likely_tokens
from cortiq.session.provider import Provider
from services.llm.keys import key_for
from services.llm.providers.answer import Answer, HaltedError, TransientError, Usage
from services.llm.providers.batch_api import BatchApi
from services.llm.providers.faults import scrub

T = TypeVar("T")
ATTEMPTS = 6
FIRST_WAIT = 0.5
LONGEST_WAIT = 120
GIVE_UP_AFTER = 600


class StoppedError(Exception):
    """The user asked to stop before the call was made."""


class _Api(Protocol):
    @property
    def batches(self) -> BatchApi: ...
    def ask(self, request: Request) -> Answer: ...
    def models(self) -> list[str]: ...
    def close(self) -> None: ...


class Client:
    """Threads may share one, and then all keep to a wait that the provider asks of any."""

    def __init__(self, provider: Provider, typed_key: str = "") -> None:
        self._key = key_for(provider, typed_key)
        self._timeout, self._not_before = provider.timeout_seconds, 0.0
        self._api: _Api
        # Each SDK takes about a second to import.
        if provider.kind == "anthropic":
            from services.llm.providers.anthropic_api import AnthropicClient

            self._api = AnthropicClient(provider, self._key)
        else:
            from services.llm.providers.openai_api import OpenAIClient

            self._api = OpenAIClient(provider, self._key)
        self.batches = self._api.batches

    def ask(
        self, request: Request, stopped: Callable[[], bool], attempts: int = ATTEMPTS
    ) -> tuple[Answer, Usage, float]:
        """The answer, the tokens it took, and the seconds that the successful try lasted.
        No cap applies: jobs go through the ModelGateway."""

        def timed() -> tuple[Answer, Usage, float]:
            began, answer = time.monotonic(), self.send(request)
            return answer, usage_of(request, answer), time.monotonic() - began

        return self.with_retries(timed, stopped, attempts)

    def with_retries(
        self, one_try: Callable[[], T], stopped: Callable[[], bool], attempts: int = ATTEMPTS
    ) -> T:
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(attempts) | stop_after_delay(GIVE_UP_AFTER),
            wait=_back_off,
            sleep=self._hold_off,
            reraise=True,
        )
        try:
            result: T = retrying(self._when_allowed, one_try, stopped)
        except TransientError as fault:
            raise HaltedError("outage", f"The provider keeps failing. {fault}") from None
        return result

    def send(self, request: Request) -> Answer:
        """One try."""
        return self.checked(self._within_timeout(request))

    def checked(self, answer: Answer) -> Answer:
        """Fit to be stored. Whatever cannot be true in its usage or cost is left out."""
        usage, cost, model = answer.usage, answer.cost, answer.model
        counted = usage and all(type(n) is int and 0 <= n < 10**9 for n in usage)
        if not (usage and counted and usage.input and (usage.output or not answer.text)):
            usage = None
        if not (isinstance(cost, int | float) and 0 <= cost < 10**6):
            cost = None
        return answer._replace(
            text=self._storable(str(answer.text))[: MAX_REPLY_CHARACTERS + 1],
            usage=usage,
            cost=cost,
            model=self._storable(model)[:500] if isinstance(model, str) else None,
        )

    def models(self) -> list[str]:
        """Those that the server lists. Asking is free."""
        try:
            return [self._storable(name) for name in self._api.models()]
        except TransientError as fault:
            raise HaltedError("outage", str(fault)) from None

    def close(self) -> None:
        self._api.close()

    def _within_timeout(self, request: Request) -> Answer:
        """The SDKs time each read, so a server that trickles could hold a call for ever."""
        answered: Future[Answer] = Future()

        def call() -> None:
            try:
                answered.set_result(self._api.ask(request))
            except BaseException as error:
                answered.set_exception(error)

        # Not a pool's thread, for which the process would wait as it ends.
        threading.Thread(target=call, name="model-call", daemon=True).start()
        if not wait([answered], self._timeout).done:
            raise TransientError("The provider did not answer in time.")
        return answered.result()

    def _storable(self, text: str) -> str:
        # JSON can carry half a surrogate pair, which no database or widget takes.
        return scrub(text, self._key).encode(errors="replace").decode()

    def _hold_off(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _when_allowed(self, one_try: Callable[[], T], stopped: Callable[[], bool]) -> T:
        while not stopped():
            if (left := self._not_before - time.monotonic()) <= 0:
                return one_try()
            time.sleep(min(left, 0.1))
        raise StoppedError


def usage_of(request: Request, answer: Answer) -> Usage:
    """As the server counted it or, failing that, as Cortiq counts what it saw."""
    return answer.usage or Usage(likely_tokens(request), count_tokens(answer.text))


def _back_off(state: RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    if asked is not None and asked > LONGEST_WAIT:
        raise HaltedError("rate_limit", f"The provider asks for a wait of {asked:,.0f} seconds.")
    doubling: float = FIRST_WAIT * 2 ** (state.attempt_number - 1)
    return max(asked or 0, doubling * random.uniform(1, 1.25))
