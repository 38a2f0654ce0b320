"""A NATS operator, an account and a user, made on the spot."""

import base64
import binascii
import json
import subprocess
from pathlib import Path

# The first letter of a key's text says what it is.
OPERATOR, ACCOUNT, USER, SEED = (ord(letter) - ord("A") for letter in "OAUS")
UNLIMITED = dict.fromkeys(["subs", "data", "payload"], -1)


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def key_text(data):
    return base64.b32encode(data + binascii.crc_hqx(data, 0).to_bytes(2, "little")).decode().rstrip("=")


def url_text(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Key:
    def __init__(self, file: Path, kind):
        self.file = file
        openssl("genpkey", "-algorithm", "ed25519", "-out", file)
        private, public = (openssl("pkey", "-in", file, "-outform", "DER", *more)[-32:] for more in ([], ["-pubout"]))
        self.public = key_text(bytes([kind << 3]) + public)
        self.seed = key_text((SEED << 11 | kind << 6).to_bytes(2) + private)

    def vouch_for(self, subject, **claims):
        body = {"iss": self.public, "sub": subject.public, "iat": 1, "nats": {"version": 2, **claims}}
        text = ".".join(url_text(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
        (unsigned := self.file.with_suffix(".claims")).write_text(text)
        return f"{text}.{url_text(openssl('pkeyutl', '-sign', '-rawin', '-inkey', self.file, '-in', unsigned))}"


def make_credentials(folder: Path):
    """Writes `user.creds`. Gives the config of a server that accepts it, and the user's secret."""
    folder.mkdir()
    kinds = {"operator": OPERATOR, "system": ACCOUNT, "game": ACCOUNT, "user": USER}
    operator, system, game, user = (Key(folder / name, kind) for name, kind in kinds.items())
    limits = UNLIMITED | {"conn": -1}
    storage = dict.fromkeys(["disk_storage", "streams", "consumer"], -1)
    parts = {"NATS USER JWT": game.vouch_for(user, type="user", **UNLIMITED), "USER NKEY SEED": user.seed}
    blocks = (f"-----BEGIN {name}-----\n{text}\n------END {name}------\n" for name, text in parts.items())
    (folder / "user.creds").write_text("\n".join(blocks))
    config = f"""
        operator: "{operator.vouch_for(operator, type="operator")}"
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload {{
            {system.public}: "{operator.vouch_for(system, type="account", limits=limits)}"
            {game.public}: "{operator.vouch_for(game, type="account", limits=limits | storage)}"
        }}"""
    return config, user.seed
