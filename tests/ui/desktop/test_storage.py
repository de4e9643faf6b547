from services.store.cleanup import spare_replies
from services.store.replies import Reply, add_reply
from ui.desktop.navigation import Page


def test_stored_replies_are_cleared_only_after_their_cost_is_shown(ctx, window, user, settle):
    def read_and_agree(dialog):
        dialog.show()
        assert "They cost $1.25" in user.read(dialog)
        user.press(dialog, "Clear them")

    with ctx.home.write() as db:
        add_reply(
            db, Reply("key", "a deleted run", "{}", input_tokens=9, cost=1.25, reuse="anyone")
        )
    ctx.go(Page.SETTINGS)
    user.will("Cancel", read_and_agree)
    for button, left in (("Free unused space", 1), *(("Clear stored replies…", n) for n in (1, 0))):
        user.press(window.page(Page.SETTINGS).storage, button)
        settle()
        assert spare_replies(ctx.home).replies == left
