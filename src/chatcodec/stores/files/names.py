"""File names for conversation ids: safe on every system, and the id can be read back from them."""

import re
import unicodedata
from urllib.parse import unquote

_MAX_NAME_BYTES = 255
# So many characters fit one name, even with four bytes each and every byte escaped.
_PIECE = 20
# No escaped text ends in this, so it can mark a folder that holds the rest of a long id, or the empty id.
_MARK = "%"
# Hidden files, what looks like an option, and the devices of Windows.
_BAD_START = re.compile(r"[.-]|(con|prn|aux|nul|com\w|lpt\w)(\.|$)", re.IGNORECASE)


def file_name(conversation_id: str, suffix: str, *, caseless: bool = False) -> str:
    """An ordinary id stays as it is, so that the application finds the file. The rest is percent-encoded.

    A `caseless` name is distinct even where the disk ignores case. A very long id runs on through folders.
    """
    stem = _percent(conversation_id) if caseless else _escaped(conversation_id, caseless=False)
    name = (stem or _MARK) + suffix
    if len(name.encode()) <= _MAX_NAME_BYTES:
        return name
    pieces = [conversation_id[start : start + _PIECE] for start in range(0, len(conversation_id), _PIECE)]
    return f"{_MARK}/".join(_escaped(piece, caseless=True) for piece in pieces) + suffix


def id_of(name: str, suffix: str) -> str:
    """The id of a file, given by its path within the folder."""
    text = name.removesuffix(suffix).replace(f"{_MARK}/", "")
    try:
        return "" if text == _MARK else unquote(text, errors="surrogatepass")
    except UnicodeDecodeError:
        return text


def folded(name: str) -> str:
    """The same for two names that macOS or Windows takes for one."""
    return unicodedata.normalize("NFD", name).upper().casefold()


def _escaped(text: str, *, caseless: bool) -> str:
    def stays(letter: str) -> bool:
        plain = letter.isascii() and not letter.isupper()
        return letter in "._@+=,-" or (letter.isalnum() and (plain or not caseless))

    letters = [letter if stays(letter) else _percent(letter) for letter in text]
    if _BAD_START.match(text):
        letters[0] = _percent(text[0])
    return "".join(letters)


def _percent(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))
