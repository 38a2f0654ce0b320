"""Certificates for tests, signed by an authority made on the spot."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Certificate:
    """PEM files."""

    file: Path
    key: Path


def make_certificate(folder: Path, name: str, hosts: str = "", signer: Certificate | None = None) -> Certificate:
    """With no `signer` it is an authority. `hosts` is a list such as "DNS:localhost,IP:127.0.0.1"."""
    made = Certificate(folder / f"{name}.pem", folder / f"{name}.key")
    command: list[str | Path] = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-noenc", "-days", "2", "-subj", f"/CN={name}", "-out", made.file, "-keyout", made.key]
    if signer:
        command += ["-CA", signer.file, "-CAkey", signer.key]
        command += ["-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return made
