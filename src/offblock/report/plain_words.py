"""Messages for people who type no commands: the readers of a page, and the users of the workbench."""

import re

_TYPED = r"(?<![A-Za-z0-9_-])--[a-z]{2,}|`offblock [^`]*`|OFFBLOCK_[A-Z]+"
_NAMES_WHAT_IS_TYPED = re.compile(_TYPED)
_ASIDE_ON_WHAT_IS_TYPED = re.compile(rf" ?[(（][^()（）]*(?:{_TYPED})[^()（）]*[)）]")
_END_OF_A_CLAUSE = re.compile(r"(?<=[.;] )|(?<=[。；\n])")


def without_commands(words: str) -> str:
    """The words without each remedy that names a flag, a command or an environment variable.

    The first sentence always stays, since it says what is wrong.

    >>> without_commands("The search was short. Give more --seconds.")
    'The search was short.'
    >>> without_commands("Add the flights; `offblock check` shows what was read.")
    'Add the flights.'
    """
    if not _NAMES_WHAT_IS_TYPED.search(words):
        return words
    first, *others = _END_OF_A_CLAUSE.split(_ASIDE_ON_WHAT_IS_TYPED.sub("", words))
    kept = first + "".join(clause for clause in others if not _NAMES_WHAT_IS_TYPED.search(clause))
    return re.sub("；$", "。", re.sub(";$", ".", kept.strip()))
