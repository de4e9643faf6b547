"""The data folder: opening it, its size, freeing space, and writing files safely."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.store.cleanup import (
        FolderSize,
        SpareReplies,
        clear_replies,
        folder_size,
        free_space,
        spare_replies,
    )
    from services.store.home import Home, StoreError
    from services.store.writing import write_files
else:
    __getattr__ = import_on_use(__file__)
