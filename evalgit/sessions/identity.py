"""The id under which a chat file is scored. Its own comes from its path, which proves little."""

from collections.abc import Iterable

from msgspec.structs import replace

from evalgit.sessions.finding import digests_as_it_grew, is_in_place
from evalgit.sessions.records import Summary


class ChatIds:
    def __init__(self, scored: Iterable[Summary]) -> None:
        chats = [each for each in scored if each.is_chat_file]
        self._scored = {each.digest: each for each in chats}
        self._taken = {each.id for each in chats}

    def assign(self, session: Summary) -> Summary:
        """A chat that grew keeps the id of its score, and never takes that of another chat's."""
        if not session.is_chat_file:
            return session
        for digest in digests_as_it_grew(session.path):
            earlier = self._scored.get(digest)
            if earlier and (earlier.path == session.path or not is_in_place(earlier)):
                del self._scored[digest]
                return replace(session, id=earlier.id)
        if session.id in self._taken:
            return replace(session, id=f"{session.id}-{session.digest[:8]}")
        return session
