"""Steps the system clock of chosen processes, with libfaketime. The machine's own clock is never touched."""

from pathlib import Path

import pytest

from harness.launcher import Launcher


class SteppedClock:
    """Nodes that the launcher starts from here on read their time of day from it. Their monotonic clock stays real."""

    def __init__(self, launcher: Launcher, offset: int = 0) -> None:
        if launcher.sanitized():
            pytest.skip("libfaketime and a sanitizer both replace the C library's clock")
        libraries = sorted(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "there is no libfaketime: run tools/setup"
        self._file = launcher.folder.parent / "faketime"
        self.offset = 0
        self.step(offset)
        launcher.env |= {
            "LD_PRELOAD": str(libraries[0]),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }

    def step(self, seconds: int) -> None:
        """Moves the clock forward, or back. The next reading sees it. `offset` is the sum of the steps."""
        self.offset += seconds
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{self.offset:+d}\n")
        draft.replace(self._file)
