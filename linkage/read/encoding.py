"""A stated encoding, by its names in Python and in Spark."""

import codecs
from dataclasses import dataclass

from linkage.errors import InputError

LATIN_1 = "ISO-8859-1"
JAVA_NAMES = {
    "ascii": "US-ASCII",
    "iso8859-1": LATIN_1,
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-be": "UTF-16BE",
    "utf-16-le": "UTF-16LE",
    "utf-32": "UTF-32",
}
ADVICE = 'State its encoding, such as encoding = "windows-1252" or "utf-16".'


@dataclass(frozen=True)
class Encoding:
    stated: str
    python: str

    @classmethod
    def named(cls, stated: str, path: str) -> "Encoding":
        try:
            "".encode(stated)
        except LookupError:
            raise InputError(f'{path}: there is no encoding "{stated}". {ADVICE}') from None
        name = codecs.lookup(stated).name
        return cls(stated, "utf-8-sig" if name == "utf-8" else name)

    @property
    def java(self) -> str:
        return JAVA_NAMES.get(self.python, self.python)

    @property
    def is_standard(self) -> bool:
        """Spark 4 reads the others only under a setting of the whole session."""
        return self.java.startswith(("UTF-", "US-")) or self.java == LATIN_1

    @property
    def beyond_ascii(self) -> str | None:
        """The characters of the bytes from 128 up, if this is ASCII with one more for each."""
        decoder = codecs.getincrementaldecoder(self.python)
        characters = "".join(decoder("replace").decode(bytes([byte])) for byte in range(256))
        extends = len(characters) == 256 and characters[:128] == bytes(range(128)).decode()
        return characters[128:] if extends else None

    def decode_head(self, head: bytes, name: str) -> str:
        """The text of a file's first bytes, which may stop within a character."""
        try:
            text = codecs.getincrementaldecoder(self.python)().decode(head)
        except UnicodeError as error:
            raise self.refusal(name, error) from None
        if "\0" in text:
            raise InputError(
                f"{name} holds NUL bytes, which {self.stated} text does not. {ADVICE} "
                "If they are padding, remove them."
            )
        return text.removeprefix("\ufeff")

    def refusal(self, name: str, error: UnicodeError | None = None) -> InputError:
        """`error` must come from decoding the file from its start."""
        if isinstance(error, UnicodeDecodeError):
            line = error.object[: error.start].count(b"\n") + 1
            name = f"{name}, line {line}"
        return InputError(f"{name}: some bytes are not valid {self.stated}. {ADVICE}")
