"""Runs that Cortiq 0.1.0 stored can be analysed."""

import pytest


@pytest.mark.parametrize("name", ["plain", "masked", "cross", "cancelled"])
def test_a_stored_run_is_broken_down_and_takes_other_exits(cli, said, name):
    report = said["runs"][name]["report"]
    net = pytest.approx(report["metrics"]["net_profit"])
    why = cli("why", report["id"], "--json").json
    (symbol,) = why["by"]["symbol"]
    assert (symbol["label"], symbol["net"]) == (report["symbol"], net)
    assert sum(why["attribution"][part] for part in ("entries", "management", "costs")) == net
    before = cli("luck", report["id"], "--json").json["tries"]["total"]
    tried = cli("exits", report["id"], "--minutes", "1,2", "--json").json
    assert tried["tries"] == before + 2
    assert all(
        each["gain"] and each["net_profit"] - each["gain"] == net for each in tried["results"]
    )
