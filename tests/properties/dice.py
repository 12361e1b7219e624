"""Choices taken from one Hypothesis draw, and the values that every generator builds on.

A draw for each choice would cost ten times the conversion under test. Zero bytes give the plainest
choices, so a failure can still shrink. CHATCODEC_PROPERTIES=long runs many more examples.
"""

import math
import os
import re
from decimal import Decimal

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from chatcodec.model import jsontext

CHOICES = 900
# How many times the quick number of examples each profile runs.
_PROFILES = {"quick": 1, "long": 40}
_SCALE = _PROFILES[os.environ.get("CHATCODEC_PROPERTIES", "quick")]

ABSENT = object()
_TOKEN = re.compile(r"tok\d+x")
_ENDINGS = ("", "", "", " two words", "\nnext line", " é😀", " \ud83d", ' "\\', " null NaN", " ")
_ODD_KEYS = ("$rest", "lc", "$number", "$literal", "__lc_escaped__", "", "a.b", "é\ud83d")
_NUMBERS = (
    1,
    0,
    -2.5,
    2**53 + 1,
    Decimal("0.12345678901234567890123"),
    Decimal("1E+400"),
    math.nan,
    -math.inf,
)


def for_dice(examples):
    """Run a test that takes `dice` on the same examples every time."""
    chosen = settings(
        max_examples=examples * _SCALE,
        derandomize=True,
        deadline=None,
        database=None,
        # Shrinking one failure takes half a minute, so only the long profile does it.
        phases=[Phase.generate, Phase.shrink] if _SCALE > 1 else [Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: chosen(given(dice=st.binary(min_size=CHOICES, max_size=CHOICES).map(Dice))(test))


def tokens_in(value):
    return set(_TOKEN.findall((value if isinstance(value, bytes) else jsontext.dumps(value)).decode()))


class Dice:
    def __init__(self, data):
        self._data = iter(data)
        self._tokens = 0
        # Half of the documents have no unknown key, so that the typed route takes them.
        self.oddness = self.pick(0, 0, 0.05, 0.25)

    def __repr__(self):
        return "Dice(...)"

    def chance(self, share):
        return next(self._data, 0) >= 256 * (1 - share)

    def pick(self, *options):
        """One of the options; a function is called."""
        option = options[next(self._data, 0) % len(options)]
        return option() if callable(option) else option

    def among(self, items):
        """One of more items than a byte can tell apart."""
        return items[(next(self._data, 0) * 256 + next(self._data, 0)) % len(items)]

    def some(self, make, least=0, most=3):
        return [make() for _ in range(self.pick(*range(least, most + 1)))]

    def token(self):
        """A word that stands nowhere else in the example, so that it can be followed."""
        self._tokens += 1
        return f"tok{self._tokens}x"

    def text(self):
        return self.token() + self.pick(*_ENDINGS)

    def text_or_blank(self):
        return self.pick("", " ", "\0") if self.chance(0.12) else self.text()

    def url(self):
        return f"https://example.com/{self.token()}{self.pick('.png', '.pdf', '', '/a b|c?q=[1]')}"

    def base64(self):
        return self.token().ljust(8, "A") + self.pick("QQ==", "ab+/")

    def url_or_data(self, mime_type):
        return self.pick(self.url, lambda: f"data:{mime_type};base64,{self.base64()}")

    def key(self):
        return self.pick(*_ODD_KEYS) if self.chance(0.4) else f"x_{self.pick(*'abc')}"

    def value(self, depth=2):
        """Any JSON value."""
        scalars = (
            self.text,
            self.token,
            lambda: self.pick(*_NUMBERS),
            lambda: self.pick(None, True, False, ""),
        )
        if not depth:
            return self.pick(*scalars)
        return self.pick(
            *scalars, lambda: self.mapping(depth - 1), lambda: self.some(lambda: self.value(depth - 1), 0, 2)
        )

    def mapping(self, depth=1):
        return dict(self.entry(depth) for _ in range(self.pick(1, 0, 2)))

    def entry(self, depth):
        key = self.key()
        # Around an object with the key "lc", a user's own escape key cannot be told from LangChain's.
        return key, self.value(0 if key == "__lc_escaped__" else depth)

    def as_text(self, value):
        """JSON text, compact or spaced."""
        text = jsontext.dumps(value).decode()
        return self.pick(text, f" {text}")

    def broken_arguments(self):
        return self.pick(lambda: f'{{"a":"{self.token()}', "", lambda: f'["{self.token()}"]', " ", "null")

    def arguments(self):
        return self.broken_arguments() if self.chance(0.25) else self.as_text(self.mapping())

    def maybe(self, make, *blanks, share=0.3):
        """An optional key's value: what `make` gives, a blank, or no key at all."""
        if self.chance(share):
            return self.pick(make)
        return self.pick(None, *blanks) if self.chance(0.25) else ABSENT

    @staticmethod
    def without_unknown_keys(fields=(), /, **more):
        return {key: value for key, value in {**dict(fields), **more}.items() if value is not ABSENT}

    def object(self, fields=(), /, **more):
        """The fields that are present, and now and then a key that no dialect knows."""
        made = self.without_unknown_keys(fields, **more)
        while self.chance(self.oddness):
            made.setdefault(*self.entry(2))
        return made

    def cased(self, word):
        return word.title() if self.chance(self.oddness / 2) else word

    def unknown_part(self, tag="x_part"):
        return {**self.mapping(), "type": tag, "x_said": self.token()}


class Calls:
    """Ids and names for calls and results: mostly paired, sometimes reused, missing or orphaned."""

    def __init__(self, dice):
        self._dice = dice
        self._made = []
        self._waiting = []
        self._answered = []

    def call(self):
        dice = self._dice
        call_id, name = dice.token() + dice.pick("", "", "", ".a|b"), dice.token()
        if dice.chance(0.08):
            # LiteLLM's place for Gemini's signature.
            call_id += f"__thought__{dice.base64()}"
        if self._made and dice.chance(0.15):
            name = self._made[-1][1]
        if self._answered and dice.chance(0.15):
            # Some servers number their calls anew in every turn.
            call_id = self._answered.pop()
        self._made.append((call_id, name))
        self._waiting.append((call_id, name))
        return call_id, name

    def result(self):
        if self._waiting and not self._dice.chance(0.1):
            call_id, name = self._waiting.pop(self._dice.pick(0, 0, -1))
            self._answered.append(call_id)
            return call_id, name
        return self._dice.token(), self._dice.token()

    def history(self, result, *others):
        """A few messages, in which results tend to follow their calls."""
        dice, messages = self._dice, []
        for _ in range(dice.pick(1, 2, 3, 4, 1, 5)):
            answers = self._waiting and not dice.chance(0.3)
            messages.append(result() if answers else dice.pick(*others, result))
        return messages
