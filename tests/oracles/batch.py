"""Passes a batch of requests to a script that runs in another Python, and its answers back.

Both sides import this file, so it needs only the standard library.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "2", "TF_ENABLE_ONEDNN_OPTS": "0"}


def run_batch(python, script, requests, under=()):
    """The answer of `script`, a file of this folder, to each request; a str tells a failure.

    The real tools abort on some inputs. That fails one request, and the rest go to a new process.
    `under` is a command that starts the Python.
    """
    requests, answers = list(requests), []
    while len(answers) < len(requests):
        with tempfile.TemporaryDirectory() as folder:
            asked, answered = Path(folder, "requests"), Path(folder, "answers")
            asked.write_bytes(pickle.dumps(requests[len(answers) :]))
            process = subprocess.run(
                [*under, python, Path(__file__).with_name(f"{script}.py"), asked, answered],
                env={**os.environ, **_ENVIRONMENT},
                capture_output=True,
                text=True,
                errors="replace",
                timeout=1200,
            )
            if not answered.exists():
                raise RuntimeError(f"{script} did not start:\n{process.stderr[-2000:]}")
            with answered.open("rb") as file:
                while file.peek(1):
                    answers.append(pickle.load(file))
            if len(answers) < len(requests):
                answers.append(f"{script} died: {process.stderr[-1000:]}")
    return answers


def serve(answer, refusals):
    """The script's side: answer each request. `refusals` are the errors that the tool raises."""
    asked, answered = map(Path, sys.argv[1:])
    with answered.open("wb", buffering=0) as file:
        for request in pickle.loads(asked.read_bytes()):
            try:
                outcome = answer(request)
            except refusals as error:
                outcome = f"{type(error).__name__}: {error}"
            file.write(pickle.dumps(outcome))
