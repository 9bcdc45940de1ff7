"""Our sentences about a panelist, as they read on that person's own page."""

import re

_PRESENT = "tell|scatter|separate|score|miss|rank|show|depart|follow|get|find"
_OPENING = rf"(?:{_PRESENT})e?s|got|gave|missed|found|took|scored|answered|put|has|never|possibly"
_SENTENCE = re.compile(rf"(^|(?<=\. ))(?=[A-Z])(?i:({_OPENING}))\b")
_VERB = re.compile(rf"\b(You |You possibly |and |\): )({_PRESENT})e?s\b")
_WORDS = {"You has": "You have", "they used to": "you used to", "Have them rank": "Please rank"}


def to_you(text: str) -> str:
    """So that `Scatters more than they used to` reads `You scatter more than you used to`."""
    text = _SENTENCE.sub(lambda found: f"You {found[2].lower()}", text)
    text = _VERB.sub(lambda found: found[1].replace("): ", "): you ") + found[2], text)
    for theirs, yours in _WORDS.items():
        text = text.replace(theirs, yours)
    return text
