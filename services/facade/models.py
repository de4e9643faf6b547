"""Language models: endpoints, keys, prices and training cut-offs."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.library.models import (
        Endpoint,
        KnownModel,
        ModelFacts,
        endpoints,
        known_models,
        remember_endpoint,
        save_model,
        try_connection,
    )
    from services.library.named_models import (
        OTHER_SERVER,
        PRESETS,
        describe_server,
        is_local_address,
        key_state,
        models_offered,
        named_models,
        preset_of,
        save_named_model,
        with_named_models,
    )
    from services.llm.keys import endpoint_name, remove_key, set_key
    from services.llm.keys import variable as key_variable
    from services.llm.prices import with_user_price
else:
    __getattr__ = import_on_use(__file__)
