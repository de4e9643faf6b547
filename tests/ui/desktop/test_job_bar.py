from services.data.jobs import DataJob
from ui.desktop.job_bar import JobBar


def test_the_bar_shows_a_jobs_progress_and_stops_it(qtbot, ctx, user):
    bar, job = JobBar(ctx), DataJob(ctx.home)
    qtbot.addWidget(bar)
    bar.begin("Connecting…", job)
    with job:
        job.advance(0.5, "2024-03")
        qtbot.waitUntil(lambda: "2024-03" in user.read(bar))
        assert ctx.work_under_way() == ["Market data is being taken in"]
        assert not job.should_stop()
        user.press(bar, "Stop")
        assert job.should_stop()
    assert not ctx.work_under_way()
