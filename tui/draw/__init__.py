"""Scenes, their layout, and their pictures."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .export.files import export_step

__all__ = ["export_step"]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__} has no attribute {name}")
        # Imported late: the layout process is in this package, and has to start quickly.
        from .export.files import export_step

        return export_step
