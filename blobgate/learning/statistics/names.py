"""What a column's name gives away that its cells cannot. English names only: other columns go by their cells."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["identifier", "code", "moving", "private"]

_LAST_WORDS: dict[Role, str] = {
    "identifier": "id ids key no nr num number ref reference uuid guid index serial token hash account",
    "code": "code sku zip zipcode postcode plz",
    "moving": "year quarter month week day period date datetime timestamp ts at epoch version batch seq sequence",
    "private": (
        "email mail phone mobile fax ssn iban password secret address street surname firstname lastname fullname "
        "username user login customer client patient employee person author owner contact agent rep manager "
        "assignee by comment comments note notes remark remarks "
        "description message text title subject body review feedback"
    ),
}
_ROLES = {word: role for role, words in _LAST_WORDS.items() for word in words.split()}
_OF_A_PERSON = {"first", "last", "middle", "full", "given", "family"}


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or "per" in words:
        return None
    if words[-1] == "name":
        return "private" if _names_a_person(words) else None
    if words[0] == "id":
        return "identifier"
    return _ROLES.get(words[-1])


def _names_a_person(words: list[str]) -> bool:
    """As `name`, `first_name` and `customer_name` do, and `product_name` does not."""
    if len(words) == 1:
        return True
    return words[-2] in _OF_A_PERSON or _ROLES.get(words[-2]) == "private"
