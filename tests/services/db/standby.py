"""A failover to a PostgreSQL standby that has missed the last commits."""

import shutil
import subprocess

from harness import Postgres, wait_until
from harness.postgres import programs
from services.game import sql


class Standby:
    """It has all that was committed before it was made, and nothing that comes later."""

    def __init__(self, primary: Postgres):
        self.primary, self.data = primary, primary.folder / "standby"
        command = [programs() / "pg_basebackup", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        subprocess.run([*command, "-D", self.data, "-d", primary.url()], user=self.user(), cwd="/", check=True)

    def user(self):
        return self.primary.folder.owner()

    def take_over(self):
        """The primary crashes, and this one is promoted at its address."""
        self.primary.stop(crash=True)
        data = self.primary.folder / "data"
        shutil.rmtree(data)
        self.data.rename(data)
        (data / "standby.signal").touch()
        shutil.chown(data / "standby.signal", self.user())
        promote = [programs() / "pg_ctl", "promote", "--no-wait", "--silent", "-D", data]
        self.primary.start()
        subprocess.run(promote, user=self.user(), cwd="/", check=True)
        wait_until(lambda: sql(self.primary.url(), "SELECT pg_is_in_recovery()") == [(False,)], "the promotion")
