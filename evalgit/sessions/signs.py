"""Telling, with no model, that a person is correcting the agent. English only."""

import re
from collections.abc import Iterable, Iterator

from evalgit.agents.transcripts import Event

# A correction comes early in a message; what follows is mostly pasted.
_READ_CHARACTERS = 2000
_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|\u201c[^\u201d\n]*\u201d|(?<!\w)'[^\n]*?'(?!\w)"
    r"|^(?: {4}|\t| *>)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_SUPPOSING = re.compile(r"\b(?:if|whether|unless|when|in case|make sure|ensure|don't think)\b")
_THAT_IS = r"(?:that's|thats|that is|that was|this is|this was|it's|it is|you're|you are|you were)"
_WRONG = re.compile(
    rf"\b{_THAT_IS} (?:(?:still|just|all|also|simply|completely|totally) )?"
    r"(?:wrong|incorrect|mistaken|the wrong|not (?:right|correct|true|what (?:i|we)\b))"
    r"|\b(?:that|this|it) (?:isn't|wasn't) (?:right\W*$|correct|true|what (?:i|we)\b)"
    r"|\byour \w+ (?:is|was) (?:wrong|incorrect)"
    r"|\bnot what (?:i|we) (?:asked|meant|wanted|said)"
    r"|\byou(?:'ve| have| just)? (?:forgot|missed|ignored|broke|misunderstood|misread|hallucinated"
    r"|got (?:it|that|this) wrong|made (?:that|it|this) up|made a mistake|\w+ the wrong"
    r"|shouldn't have \w+(?:ed|one)|should not have|were supposed to|weren't supposed to)"
    r"|\bi (?:already |just )?(?:told you|asked you not|didn't ask|never asked|did not ask)"
    r"|^(?:no\W+)?i (?:said|asked for)\b"
    r"|^(?:still )?(?:wrong|incorrect)(?: \w+)?\s*(?:[,.!:;]|$)"
    r"|^(?:please |no\W+)?(?:undo|revert) (?:that|what you)\b"
)
# A bare "no" may answer a question, so it counts only where the agent asked none.
_CONTRADICTS = re.compile(
    r"(?:no|nope)\s*[,.!:;\u2014\u2013]+\s*"
    r"(?:(?:please )?(?:don't|do not|never|not|stop|use|i meant|we use|you should|it should)\b"
    r"(?! (?:worry|bother|now|yet|needed|necessary|really|at all|a problem))"
    r"|[^.!?\n]*(?:, not|\binstead|\bactually)\b"
    r"|(?:it's|it is|the [\w ]{1,40} (?:is|are)) (?!fine|ok|good|great|all|enough|perfect))"
)


def says_wrong(text: str, *, answers_a_question: bool = False) -> bool:
    start = text[:_READ_CHARACTERS].lower().replace("\u2019", "'")
    own = _QUOTED.sub(" _ ", start).strip()
    if not answers_a_question and _CONTRADICTS.match(own):
        return True
    for sentence in map(str.strip, _SENTENCE.findall(own)):
        found = _WRONG.search(sentence)
        if found and not _SUPPOSING.search(sentence, 0, found.start()):
            return True
    return False


def with_corrections(events: Iterable[Event]) -> Iterator[Event]:
    """The same events, with the person's corrections marked."""
    prompted = acted = asked = False
    for event in events:
        if event.kind != "person":
            acted = prompted
            asked = event.kind == "agent" and event.text.rstrip().endswith("?")
        elif acted and says_wrong(event.text, answers_a_question=asked):
            yield Event("person", event.text, correction=True)
            continue
        else:
            prompted = True
        yield event
