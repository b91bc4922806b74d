"""The logins of a server: names and Argon2 hashes, in `users.json` in the home."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from secrets import token_hex

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from filelock import FileLock

from medassist.errors import MedAssistError
from medassist.serving.settings import Settings
from medassist.storage import write_atomically

FORMAT_VERSION = 1
MAX_NAME = 64
MIN_PASSWORD, MAX_PASSWORD = 8, 1024
_HASHER = PasswordHasher()


class Users:
    """Read anew for each question, so that a change holds at once in a running server."""

    def __init__(self, home: Path) -> None:
        self._path = home / "users.json"

    def hashes(self) -> dict[str, str]:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise MedAssistError(f"{self._path} was written by a newer MedAssist. Upgrade MedAssist.")
            return dict(stored["users"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError) as error:
            raise MedAssistError(
                f"{self._path} is damaged. Restore it, or delete it and add the users."
            ) from error

    def add(self, name: str, password: str) -> None:
        name = _normal_name(name)
        if not 0 < len(name) <= MAX_NAME or not name.isprintable():
            raise MedAssistError(f"A user's name has from 1 to {MAX_NAME} printable characters.")
        with self._editing() as hashes:
            if existing := _find(hashes, name):
                raise MedAssistError(f"{existing} exists. `medassist user password` changes a password.")
            hashes[name] = _hash(password)

    def set_password(self, name: str, password: str) -> None:
        with self._editing() as hashes:
            hashes[_require(hashes, name)] = _hash(password)

    def remove(self, name: str) -> None:
        with self._editing() as hashes:
            del hashes[_require(hashes, name)]

    def verify(self, name: str, password: str) -> tuple[str, str] | None:
        """The user's name as it was added, and the hash that the password matched."""
        hashes = self.hashes()
        found = _find(hashes, name)
        try:
            # An unknown name takes as long as a wrong password.
            _HASHER.verify(hashes[found] if found else _nobodys_hash(), _normal_password(password))
        except (VerificationError, InvalidHashError):
            return None
        return (found, hashes[found]) if found else None

    @contextmanager
    def _editing(self) -> Iterator[dict[str, str]]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            hashes = self.hashes()
            yield hashes
            stored = {"version": FORMAT_VERSION, "users": hashes}
            write_atomically(self._path, json.dumps(stored, indent=2).encode())
            self._path.chmod(0o600)


def needs_logins(settings: Settings) -> bool:
    """A home that has users asks for them on loopback too, since a proxy may be in front."""
    if settings.demo:
        return False
    has_users = bool(Users(settings.home).hashes())
    if settings.shared and not has_users:
        raise MedAssistError(
            "A server that other machines can reach needs logins. Add one with `medassist user add NAME`, "
            "or run a --demo, which keeps nothing."
        )
    return has_users


def name_key(name: str) -> str:
    """The same for every spelling that logs in as one user."""
    return _normal_name(name).casefold()


def _normal_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _normal_password(password: str) -> bytes:
    # Keyboards differ in how they compose an accent.
    return unicodedata.normalize("NFC", password).encode(errors="surrogateescape")


def _find(hashes: dict[str, str], name: str) -> str | None:
    return next((known for known in hashes if name_key(known) == name_key(name)), None)


def _require(hashes: dict[str, str], name: str) -> str:
    if found := _find(hashes, name):
        return found
    raise MedAssistError(f"There is no user {name!r}. `medassist user list` shows the users.")


def _hash(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise MedAssistError(f"A password has from {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    return _HASHER.hash(_normal_password(password))


@cache
def _nobodys_hash() -> str:
    return _HASHER.hash(token_hex())
