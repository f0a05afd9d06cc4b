"""What the app keeps from one start to the next: recent files, and what was typed in dialogs."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

import platformdirs

from irstep.ir.errors import IrstepError
from irstep.ir.files import write_atomically

RECENT = "recent files"
_KEPT = 30


def _file() -> Path:
    return platformdirs.user_state_path("irstep") / "history.json"


def _lists() -> dict[str, list[str]]:
    """A file that is missing or damaged holds nothing."""
    try:
        data = json.loads(_file().read_bytes())
    except (OSError, ValueError):
        return {}
    return {
        topic: [text for text in texts if isinstance(text, str) and text.isprintable()]
        for topic, texts in (data.items() if isinstance(data, dict) else ())
        if isinstance(texts, list)
    }


def recall(topic: str) -> list[str]:
    """The latest first."""
    return _lists().get(topic, [])


def remember(topic: str, text: str) -> None:
    if not text:
        return
    lists = _lists()
    lists[topic] = list(dict.fromkeys([text, *lists.get(topic, [])]))[:_KEPT]
    # A home that cannot be written to costs only the history.
    with suppress(OSError, IrstepError):
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_file(), json.dumps(lists, indent=1))
