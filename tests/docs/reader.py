"""A reader of the manual, who types each code block of a page in turn. Commands and servers run in this process."""

import re
import shlex
import shutil
import socket
import subprocess
import warnings
import webbrowser
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
import uvicorn

from offblock.cli import main
from offblock.core import messages
from tests.conftest import need_program

FILE_KINDS = ("csv", "toml", "json", "text")
PATIENCE_S = 300

_BLOCK = re.compile(
    r"(?P<excuse><!-- not run in CI: .+ -->\n+)?"
    r"^(?P<indent> *)(?P<fence>```|~~~)(?P<kind>\w*)(?P<more>.*)\n(?P<code>(?s:.*?))^ *(?P=fence)",
    re.MULTILINE,
)
_FILE_NAME = re.compile(r'title="([^"]+)"')


@dataclass(frozen=True)
class Block:
    kind: str
    code: str
    file_name: str | None
    is_excused: bool

    @property
    def runs(self):
        is_file = self.kind in FILE_KINDS and self.file_name is not None
        return not self.is_excused and (is_file or self.kind in ("sh", "python"))


def blocks_of(text):
    blocks = []
    for found in _BLOCK.finditer(text):
        name = _FILE_NAME.search(found["more"])
        code = re.sub(f"(?m)^{found['indent']}", "", found["code"])
        blocks.append(Block(found["kind"], code, name and name[1], bool(found["excuse"])))
    return blocks


def commands_of(code):
    """A command goes on past a backslash, and past the end of a line within quotes."""
    command = ""
    for line in code.replace("\\\n", "").splitlines():
        command += line + "\n"
        try:
            has_words = shlex.split(command, comments=True)
        except ValueError:
            continue
        if has_words:
            yield command.strip()
        command = ""
    assert not command, f"a quote is not closed in {command!r}"


def shell_words(command):
    """The words as a real shell gives them, with variables and `*` filled in, and whether the command ends in `&`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    tokens = list(lexer)
    in_background = tokens[-1] == "&"
    if in_background:
        tokens.pop()
        command = re.sub(r"&\s*(#.*)?$", "", command)
    operators = [token for token in tokens if token and set(token) <= set("|&;<>")]
    assert not operators, f"cannot run {command!r}, which has {operators[0]}"
    printed = subprocess.run(["sh", "-uc", rf"printf '%s\0' {command}"], capture_output=True, text=True, check=True)
    return printed.stdout.split("\0")[:-1], in_background


class Reader(ExitStack):
    """Servers listen on a free port of loopback, and open no browser. Those that still run stop on exit."""

    def __init__(self, run):
        super().__init__()
        self._run = run
        self._names = {}
        self._real_ports = {}
        self._serving = None
        self._patch = self.enter_context(pytest.MonkeyPatch.context())
        self._patch.setattr(messages, "_process_audience", messages.Audience())
        self._patch.setattr(webbrowser, "open", lambda _: True)
        self._take_over_servers()

    def follow(self, block):
        code = block.code
        if block.kind == "sh":
            for command in commands_of(code):
                self._type(self._with_real_ports(command))
        elif block.kind == "python":
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                exec(self._with_real_ports(code), self._names)
        else:
            Path(block.file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file_name).write_text(code, "utf-8")

    def _type(self, command):
        match shell_words(command):
            case ["cd", folder], False:
                self._patch.chdir(folder)
            case ["export", setting], False:
                self._patch.setenv(*setting.split("=", 1))
            case ["curl", *words], False:
                self._curl(words)
            case ["offblock", *words], False:
                # A server needs a thread with no event loop, and the browser tests leave one in this thread.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(self._run, *words).result()
            case ["offblock", *words], True:
                self._start_server(words)
            case _:
                pytest.fail(f"cannot run {command!r}")

    def _take_over_servers(self):
        create_server, main_loop = socket.create_server, uvicorn.Server.main_loop

        def on_a_free_port(address, **_):
            listener = create_server(("127.0.0.1", 0))
            if self._serving:
                self._real_ports[address[1]] = listener.getsockname()[1]
            return listener

        async def only_in_background(server):
            if self._serving:
                self._serving.set_result(server)
                await main_loop(server)

        self._patch.setattr(socket, "create_server", on_a_free_port)
        self._patch.setattr(uvicorn.Server, "main_loop", only_in_background)

    def _start_server(self, words):
        serving = self._serving = Future()
        ended = self.enter_context(ThreadPoolExecutor(1)).submit(main, words)
        wait([serving, ended], PATIENCE_S, FIRST_COMPLETED)
        self._serving = None
        assert serving.done(), f"offblock {shlex.join(words)} did not serve: {ended.exception(0)!r}"

        @self.callback
        def stop():
            serving.result().should_exit = True
            ending = ended.exception(PATIENCE_S)
            assert isinstance(ending, SystemExit), ending
            assert not ending.code

    def _with_real_ports(self, code):
        for written, real in self._real_ports.items():
            code = re.sub(rf"(127\.0\.0\.1|localhost):{written}\b", f"127.0.0.1:{real}", code)
        return code

    def _curl(self, words):
        ports = [port for port in self._real_ports.values() if any(f"127.0.0.1:{port}" in word for word in words)]
        assert ports, f"curl {shlex.join(words)} is not addressed to a server that this page has started with &"
        curl = need_program("curl", shutil.which("curl"))
        only_that_server = ["--disable", "--noproxy", "*", "--connect-to", f"::127.0.0.1:{ports[0]}"]
        command = [curl, *only_that_server, "--fail-with-body", "--silent", "--show-error", *words]
        answer = subprocess.run(command, capture_output=True, timeout=PATIENCE_S)
        assert answer.returncode == 0, f"curl {shlex.join(words)}: {(answer.stderr + answer.stdout).decode()}"
