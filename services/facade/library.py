"""Sessions, playbooks and data packages: storing, editing, importing and previewing them."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.source_clock import clock_of_candles
    from services.library.documents import (
        DATA_PACKAGES,
        MODELS,
        PLAYBOOKS,
        SESSIONS,
        find_session,
        version_facts,
    )
    from services.library.editing import (
        add_what_is_named,
        adopt_candles_clock,
        import_document,
        save_edited,
        unchecked_copy,
        unused_name,
    )
    from services.library.editing import delete as delete_document
    from services.library.editing import duplicate as duplicate_document
    from services.runs.prompt_preview import Previewed, preview_prompt
    from services.starters.first_steps import (
        FirstSteps,
        ai_starters,
        first_steps,
        session_from_starter,
        skip_first_steps,
        tradable_symbols,
    )
    from services.starters.sample import install_starters
    from services.store.documents import DocumentStore, Version
    from services.store.toml_files import to_toml, write_toml
else:
    __getattr__ = import_on_use(__file__)
