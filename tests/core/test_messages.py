import ast
import pickle
import re
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import offblock
from offblock.core import messages
from offblock.core.errors import OffblockError
from offblock.core.messages import CATALOGUE, LANGUAGES, Audience, Message, in_language, templates, text
from tests.chinese import english_in

AREAS = sorted(path.stem for path in (CATALOGUE / "en").glob("*.toml"))
PACKAGE = Path(offblock.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
SCRIPTS = sorted([*PACKAGE.glob("web/**/static/**/*.js"), *PACKAGE.glob("web/**/static/*.html")])

AREAS_OF_SCRIPTS = {"board", "workbench"}
LOOKED_UP_BY_OTHERS_NAMES = {"columns", "tasks", "service_time", "expected", "system"}
"""The keys of these areas are the names of columns, tasks and nodes, or pydantic's or the system's names."""


def parameters_of(template):
    forms = [template] if isinstance(template, str) else template.values()
    without_arguments = (messages._ARGUMENT.sub(lambda match: match[2] or "", form) for form in forms)
    fields = (field for form in without_arguments for _, field, _, _ in Formatter().parse(form) if field)
    return {re.match(r"\w+", field)[0] for field in fields}


@cache
def source_nodes():
    return [(path, node) for path in SOURCES for node in ast.walk(ast.parse(path.read_text("utf-8")))]


def coded_calls():
    """Each call that makes a message or an error: its place, its first argument, and the names of its parameters."""
    makers = {"OffblockError", "Message", "text"}
    for _ in range(2):
        classes = (node for _, node in source_nodes() if isinstance(node, ast.ClassDef))
        inheriting = [each for each in classes if any(getattr(base, "id", "") in makers for base in each.bases)]
        # A class with its own constructor takes other arguments.
        makers |= {
            each.name for each in inheriting if all(getattr(part, "name", "") != "__init__" for part in each.body)
        }
    for path, node in source_nodes():
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in makers and node.args:
            yield f"{path.name}:{node.lineno}", node.args[0], {keyword.arg for keyword in node.keywords}


def code_patterns():
    """Each text in the source that could name a message, as a pattern in which what is filled in is a group."""
    for _, node in source_nodes():
        if isinstance(node, ast.JoinedStr):
            yield "".join(re.escape(part.value) if isinstance(part, ast.Constant) else r"(.+)" for part in node.values)
    for script in SCRIPTS:
        for template in re.findall(r"`([\w.]*(?:\$\{[^}`]*\}\w*)+)`", script.read_text("utf-8")):
            # Scripts leave out the area.
            yield r"(?:\w+\.)?" + r"(\w+)".join(map(re.escape, re.split(r"\$\{[^}]*\}", template)))


def as_word(name):
    return re.sub(r"[ -]", "_", name.lower())


def unused_codes():
    """The codes that the source neither spells out, nor could put together from a pattern and words that it has."""
    python = "\n".join(path.read_text("utf-8") for path in SOURCES)
    scripts = "\n".join(path.read_text("utf-8") for path in SCRIPTS)
    data = "\n".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.toml") if CATALOGUE not in path.parents)
    pages = "\n".join(path.read_text("utf-8") for path in PACKAGE.rglob("templates/*.html")).replace("'", '"')
    spelt_out = set(re.findall(r'"(\w+\.\w+)"', python + scripts + pages))
    keys_in_scripts = set(re.findall(r'"(\w+)"', scripts))
    everything = f"{python}\n{scripts}\n{data}".lower()
    words = {*re.findall(r"\w+", everything), *map(as_word, re.findall(r'"([\w -]+)"', everything))}
    patterns = [re.compile(each) for each in set(code_patterns()) if re.search(r"[a-z]{2}.*\\\.|\\\..*[a-z]{2}", each)]

    def could_be_made(code):
        matches = filter(None, (pattern.fullmatch(code) for pattern in patterns))
        return any(all(as_word(part) in words or part.isdigit() for part in match.groups()) for match in matches)

    for area in set(AREAS) - LOOKED_UP_BY_OTHERS_NAMES:
        for key in templates(area, "en"):
            code = f"{area}.{key}"
            if not (code in spelt_out or (area in AREAS_OF_SCRIPTS and key in keys_in_scripts) or could_be_made(code)):
                yield code


@pytest.mark.parametrize("area", AREAS)
@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_message_is_translated_with_the_same_parameters(area, language):
    english, translated = templates(area, "en"), templates(area, language)
    assert translated.keys() == english.keys()
    for key, template in english.items():
        assert parameters_of(translated[key]) | {"count"} == parameters_of(template) | {"count"}, key


@pytest.mark.parametrize("area", AREAS)
def test_no_english_is_left_in_the_chinese_templates(area):
    for key, template in templates(area, "zh").items():
        for form in [template] if isinstance(template, str) else template.values():
            assert not english_in(re.sub(r"\{(?:[^{}]|\{[^{}]*\})*\}", "§", form)), key


def test_every_code_in_the_source_has_a_template_and_is_given_its_parameters():
    for place, code, given in coded_calls():
        if isinstance(code, ast.Constant):
            area, _, key = code.value.partition(".")
            assert area in AREAS, place
            assert key in templates(area, "en"), place
            assert None in given or parameters_of(templates(area, "en")[key]) <= given, place


def test_no_error_is_a_sentence_in_place_of_a_code():
    for place, code, _ in coded_calls():
        parts = code.values if isinstance(code, ast.JoinedStr) else [code]
        assert not any(isinstance(part, ast.Constant) and " " in part.value for part in parts), place


def test_every_template_is_used():
    assert sorted(unused_codes()) == []


def test_an_argument_is_named_as_its_reader_would_type_it(monkeypatch):
    monkeypatch.setattr(messages, "templates", lambda *_: {"hint": "{@start}, {@timezone={zone}}, {@force=True}"})
    monkeypatch.setattr(messages, "_process_audience", Audience())
    assert text("any.hint", zone="UTC") == '`start`, timezone="UTC", force=True'
    monkeypatch.setattr(messages, "_process_audience", Audience(uses_command=True))
    assert text("any.hint", zone="UTC") == "--from, --timezone UTC, --force"


def test_an_error_is_worded_where_it_is_shown_and_survives_a_cluster():
    error = pickle.loads(pickle.dumps(OffblockError("core.not_toml", path="a.toml", cause="line 3")))
    assert error.message == Message("core.not_toml", path="a.toml", cause="line 3")
    assert str(error).startswith("a.toml: not TOML")
    with in_language("zh"):
        assert "不是" in str(error)
