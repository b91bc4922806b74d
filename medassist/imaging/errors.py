"""How reading a file fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from medassist.errors import MedAssistError
from medassist.imaging.case import Header

TRUNCATED = "the file is truncated: it ends before its image does. Copy or export it again."


class ImageError(MedAssistError):
    def __init__(self, reason: str, name: str = "", header: Header | None = None) -> None:
        super().__init__(reason, name)
        self.reason = reason
        self.name = name
        self.header = header
        """Of a damaged file that still says whose it is."""

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}" if self.name else self.reason


class NotAnImage(ImageError):
    """A sound file of another kind, such as strays among a study's images."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes an ImageError about the file of this name."""
    try:
        yield
    except ImageError as error:
        raise type(error)(error.reason, error.name or name, error.header) from None
    except FileNotFoundError:
        raise ImageError("there is no such file.", name) from None
    except MemoryError:
        raise ImageError("there is not enough memory to read it.", name) from None
    except Exception as error:  # parsers and codecs raise nearly every type on damaged input
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"the file cannot be read ({error.strerror}).", name) from None
        detail = str(error).partition("\n")[0][:120] or type(error).__name__
        raise ImageError(f"the file is damaged or truncated ({detail}).", name) from error
