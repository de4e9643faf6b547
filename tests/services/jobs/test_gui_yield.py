from concurrent.futures import ThreadPoolExecutor, wait
from queue import Queue

from services.jobs import gui_yield
from services.jobs.gui_yield import GuiYield


def test_work_waits_until_the_window_has_caught_up(monkeypatch):
    monkeypatch.setattr(gui_yield, "LONGEST_SECONDS", 60)
    window, events = GuiYield(), Queue()
    window.belongs_to(events.put)
    with ThreadPoolExecutor(1) as pool:
        step = pool.submit(window.give_way)
        answer = events.get(timeout=30)
        waited = wait([step], 0.05).not_done
        answer()
        assert waited
        assert wait([step], 30).done


def test_a_window_that_never_answers_holds_work_up_only_once(monkeypatch):
    monkeypatch.setattr(gui_yield, "TURN_SECONDS", 0)
    window, events = GuiYield(), []
    window.belongs_to(events.append)
    for _ in range(3):
        window.give_way()
    assert len(events) == 1
    events[0]()
    window.give_way()
    assert len(events) == 2
