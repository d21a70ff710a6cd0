"""A stated encoding, by its names in Python and in Spark."""

import codecs
from dataclasses import dataclass

from linkage.errors import InputError

JAVA_NAMES = {
    "ascii": "US-ASCII",
    "iso8859-1": "ISO-8859-1",
    "mac-roman": "MacRoman",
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

    def decode_head(self, head: bytes, name: str) -> str:
        """The text of a file's first bytes, which may stop within a character."""
        try:
            text = codecs.getincrementaldecoder(self.python)().decode(head)
        except UnicodeError as error:
            raise self.refusal(name, error) from None
        if "\0" in text:
            raise InputError(f"{name} is not {self.stated} text: it holds zero bytes. {ADVICE}")
        return text.removeprefix("\ufeff")

    def refusal(self, name: str, error: UnicodeError | None = None) -> InputError:
        """`error` must come from decoding the file from its start."""
        if isinstance(error, UnicodeDecodeError):
            line = error.object[: error.start].count(b"\n") + 1
            name = f"{name}, line {line}"
        return InputError(f"{name}: some bytes are not valid {self.stated}. {ADVICE}")
