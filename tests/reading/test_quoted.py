import random

import numpy as np

from blobgate.reading.formats.quoted import Quoted


def byte_by_byte(text):
    """Whether the quotes are regular, and which places are outside them."""
    padded = f"\n{text}\n"
    regular, inside, outside = True, False, []
    for place, sign in enumerate(text, 1):
        if sign == '"':
            inside = not inside
            regular &= padded[place - 1 if inside else place + 1] in ',"\r\n'
        outside.append(not inside)
    return regular, outside


def test_the_bits_agree_with_a_walk_through_the_bytes():
    rng = random.Random(0)
    cells = ["a", "abcdefg", '"a,b"', '"a""b"', '""'] * 12 + ['"a\nb"', '"a\rb"', 'a"b', '"a"b']
    for _ in range(2000):
        text = "".join(rng.choice(cells) + rng.choice([",", ",", "\n", "\r\n"]) for _ in range(rng.randint(1, 30)))
        text = text[: rng.choice([None, 64, 128, rng.randint(1, len(text))])]
        regular, outside = byte_by_byte(text)
        quoted = Quoted(text.encode(), ",")
        assert quoted.is_regular() == regular, text
        assert quoted.is_outside(np.arange(len(text))).tolist() == outside, text
        ends = [place for place, sign in enumerate(text) if sign in "\r\n"] + [len(text) - 1]
        assert quoted.spans_lines() == (not all(outside[place] for place in ends)), text
