"""Asking a run's model whether it remembers the period."""

from concurrent.futures import ThreadPoolExecutor

from cortiq.analysis.recall import (
    CAN_BE_PROBED,
    FEWEST_CANDLES,
    FEWEST_DAYS,
    FORMS,
    Guess,
    Market,
    questions,
    read_guess,
    score,
)
from cortiq.errors import CortiqError, Notice, refusal
from cortiq.prompt.masking import Mask
from cortiq.prompt.request import Request
from cortiq.wording import counted
from services.data.holdout import open_until
from services.jobs.job import JobKind
from services.llm.gateway import ModelGateway
from services.llm.masking import symbol_mask
from services.runs.days_ahead import DEFAULT_CONCURRENCY
from services.runs.model_job import ModelJob
from services.runs.verdict.holdout import opened_by
from services.runs.verdict.memory import PROBE_PART, keep_warning
from services.store.candle_files import stream_months
from services.store.home import Home

PROBE = JobKind(
    "probe",
    "A model's memory is being probed",
    Notice("probe_busy", "Run {subject} is already being probed.", "Wait for that to end."),
)
# Room to think a little. The answer itself takes some twenty.
MOST_OUTPUT_TOKENS = 4096
_NO_GUESS = Guess(None, None)


class ProbeJob(ModelJob):
    """The memory probe of one run."""

    part, reply_tokens = PROBE_PART, 100

    def __init__(self, home: Home, run_id: str) -> None:
        super().__init__(home, PROBE, run_id)
        session, (start, end) = self.stored.settings.session, self.stored.run.played
        if self.stored.settings.memory not in CAN_BE_PROBED:
            raise refusal("nothing_to_probe", "No model can have seen a forward test's candles.")
        opened = opened_by(home, run_id)
        end = open_until(home, [name for name in session.all_symbols if name not in opened], end)
        markets = [*map(self._market, session.all_symbols)]
        self._questions = questions(markets, session.broker, start, end)
        if (days := len(self._questions)) < FEWEST_DAYS:
            message = (
                f"The probe needs {FEWEST_DAYS} whole days that are not held out, each with "
                f"{FEWEST_CANDLES} days of candles before it. This run has {counted(days, 'day')}."
            )
            raise refusal("too_few_days", message, "Probe a longer run.")
        limit = min(self.provider.max_output_tokens, MOST_OUTPUT_TOKENS)
        self.provider = self.provider.replace(max_output_tokens=limit)
        self.requests = [each.request(form) for each in self._questions for form in FORMS]

    def _market(self, symbol: str) -> Market:
        frozen = self.stored.settings.by_symbol[symbol]
        months, spec = (*frozen.earlier_months, *frozen.months), frozen.spec
        bars = stream_months(self.home, months, spec.digits, 2)
        if frozen.mask_offset:
            return Market(symbol, bars, Mask(spec, frozen.mask_offset))
        first = bars.index(self.stored.settings.start)
        price = bars[first : first + 1].open.item()
        return Market(symbol, bars, symbol_mask(self.home, symbol, spec, price))

    def _ask(self, gateway: ModelGateway) -> str:
        def ask(request: Request) -> Guess:
            reply = gateway.ask(request, lambda reply: read_guess(reply.text) != _NO_GUESS)
            return read_guess(reply.text)

        guesses: list[Guess] = []
        with ThreadPoolExecutor(DEFAULT_CONCURRENCY) as threads:
            for guess in threads.map(ask, self.requests):
                guesses.append(guess)
                done, wanted = len(guesses), len(self.requests)
                self.report(done / wanted, f"{done} of {wanted} questions answered")
        if all(guess == _NO_GUESS for guess in guesses):
            raise CortiqError("None of the model's replies held a guess. Probing again asks anew.")
        by_form = {form: guesses[place :: len(FORMS)] for place, form in enumerate(FORMS)}
        writers = (package.provider for package in self.stored.settings.session.context)
        models = {writer.model for writer in writers if writer and writer.kind != "baseline"}
        more = {"unasked": tuple(sorted(models - {self.provider.model})), "run_id": self.subject}
        probe = score(self._questions, by_form).model_copy(update=more)
        keep_warning(self.home, self.stored.report(with_cycles=False), probe)
        return probe.model_dump_json()
