import pytest

from cortiq.errors import RefusedError
from cortiq.session.overrides import overridden, read_overrides, written_overrides
from tests.builders import session

COSTS = {"commission_per_lot": 3.5, "slippage_points": 2}
PRICED = {"kind": "openai", "model": "a", "price": {"input": 1, "output": 2}}
WRITTEN = {"costs": COSTS, "provider": PRICED, "challenge": {"max_total_loss_pct": 10}}


@pytest.mark.parametrize(
    ("lines", "as_if_written"),
    [
        (["costs.profile=zero"], {"costs": {"profile": "zero"}}),
        (
            ["costs.slippage_points = 7", "costs.profile=zero"],
            {"costs": {"profile": "zero", "slippage_points": 7}},
        ),
        (["costs.spread=none"], {"costs": COSTS | {"spread": "none"}}),
        (["costs.swap=false"], {"costs": COSTS | {"swap": False}}),
        (["costs.commission_per_lot="], {"costs": {"slippage_points": 2}}),
        (["account.kind=cash"], {"account": {"kind": "cash"}}),
        (["account.rates.USDJPY=150"], {"account": {"rates": {"USDJPY": 150}}}),
        (["rank.min_score=0.6"], {"rank": {"min_score": 0.6}}),
        (["challenge="], {"challenge": None}),
        (["symbols=EURUSD, GBPUSD"], {"symbol": "", "symbols": ["EURUSD", "GBPUSD"]}),
        (["provider.model=b"], {"provider": {"kind": "openai", "model": "b"}}),
        (["instructions=7"], {"instructions": "7"}),
        (['filter.when=["H1 ADX(14) > 25"]'], {"filter": {"when": ["H1 ADX(14) > 25"]}}),
        (
            ["playbooks.0.entry=Buy if a=b."],
            {"playbooks": [{"name": "Range break", "entry": "Buy if a=b."}]},
        ),
    ],
)
def test_an_override_gives_the_session_that_its_file_would(lines, as_if_written):
    overrides = read_overrides(lines)
    changed = overridden(session(**WRITTEN), overrides)
    assert changed == session(**WRITTEN | as_if_written)
    assert overridden(changed, read_overrides(written_overrides(overrides))) == changed


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("costs.profile", "FIELD=VALUE"),
        ("cost.profile=zero", "Did you mean costs?"),
        ("costs.profil=", "Did you mean profile?"),
        ("costs.profile=free", "costs.profile: It should be"),
        ("account.leverage=0", "account.leverage"),
        ("account.leverage=nan", "account.leverage"),
        ("name=Other", "go by its name"),
        ("symbol.x=1", "not a table"),
        ("playbooks.1.entry=x", "list of 1"),
        ("playbooks.0=", "whole list"),
        ('filter.when=["a', "JSON"),
        ("rank.by=screen_rank", "needs a [screen]"),
    ],
)
def test_a_wrong_override_is_refused_by_its_field(line, words):
    with pytest.raises(RefusedError) as refused:
        overridden(session(), read_overrides([line]))
    assert words in str(refused.value)
