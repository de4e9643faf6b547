"""Paid questions about a finished run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from cortiq.errors import CortiqError, RefusedError, refusal
from cortiq.prompt.request import Request
from services.jobs.job import Job, JobKind
from services.llm.budget import Budget
from services.llm.gateway import ModelGateway
from services.llm.providers.client import StoppedError
from services.llm.quotes import Quote, quote_for
from services.llm.reuse import StoredReplies
from services.runs.report import StoredRun
from services.runs.verdict.evidence import check_finished
from services.store.home import Home
from services.store.runs import put_part, run_in


class ModelJob(Job, ABC):
    """Asks a run's own model about the run, and stores the outcome with it. Making one spends
    nothing: show its `quote`, and then `work`."""

    # The name of the run's part that holds the outcome.
    part: str
    # Likely, for the quote.
    reply_tokens: int

    def __init__(self, home: Home, kind: JobKind, run_id: str) -> None:
        super().__init__(home, kind, run_id)
        check_finished(home, run_id)
        self.stored = StoredRun(home, run_id)
        self.provider = self.stored.settings.session.provider
        if self.provider.kind == "baseline":
            message = "The baseline is fixed rules, not an AI, so there is no model to ask."
            raise refusal("no_model", message, "Run the session with a model first.")
        self.requests: Sequence[Request] = ()

    def quote(self) -> Quote:
        known = StoredReplies(self.home, self.provider)
        wanted = [request for request in self.requests if not known.find(request)]
        quote = quote_for(self.home, self.provider, wanted, self.reply_tokens)
        return quote._replace(reused=len(self.requests) - len(wanted))

    def work(self, budget: Budget) -> None:
        """Stopped or out of money, it stores nothing, but its replies are reused next time."""
        gateway = ModelGateway(self.home, self.provider, self.id, budget, stopped=self.should_stop)
        with self, gateway:
            try:
                outcome = self._ask(gateway)
            except StoppedError:
                raise CortiqError("Stopped. The replies so far are kept for next time.") from None
            except RefusedError as error:
                # A refusal would say that nothing was spent.
                raise CortiqError(str(error)) from None
            with self.home.write() as db:
                run_in(db, self.subject)
                put_part(db, self.subject, self.part, outcome)

    @abstractmethod
    def _ask(self, gateway: ModelGateway) -> str:
        """The outcome, as JSON."""
