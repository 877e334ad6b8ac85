import pytest

from offblock.core import messages
from offblock.core.messages import LANGUAGES, Audience, Message, in_language
from offblock.report.page import Page


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_page_says_what_is_wrong_but_names_no_flag(language, monkeypatch):
    monkeypatch.setattr(messages, "_process_audience", Audience(uses_command=True))
    caution = Message("handling.outside_process", tasks="wing--check")
    with in_language(language):
        (shown,) = Page("").cautions([caution]).content.blocks
        assert "--process" in str(caution)
        assert str(caution).startswith(shown.words)
    assert shown.words[:-1].endswith("wing--check")
