import os
import signal
import subprocess
import sys

import pytest

import sinuhe
from corpus_helpers import write
from sinuhe.cli.serve import serve
from sinuhe.cluster.placement import deploy
from sinuhe.web.access import Access
from sinuhe.web.backend import remote_backend
from sinuhe.web.listening import endpoint_of, listen
from sinuhe.wire.keys import Security
from web_helpers import ENGLISH, GERMAN, PAIR, send, served, translate


def test_the_command_serves_with_a_key_and_a_glossary_until_it_is_stopped(toy_model, tmp_path):
    glossary = write(tmp_path / "terms.tsv", ["Haus\tmansion"])
    command = [sys.executable, "-m", "sinuhe", "serve", toy_model, "--port", "0", "--glossary", glossary]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"SINUHE_API_KEY": "sesame"}, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert send(url, "/translate", {"q": GERMAN, **PAIR})[0] == 403
            answer = translate(url, "Der Hund sieht ein Haus heute.", api_key="sesame")
            assert "a mansion" in answer["translatedText"]
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == "Translating German to English. Ctrl-C stops.\n"
        finally:
            process.kill()


def test_predict_clients_can_do_the_work(toy_copy):
    options = sinuhe.Options(memory=False, glossary={"Boot": "yacht"})
    with deploy(
        toy_copy, "predict", workers=1, bind=None, security=Security(None, False), cluster=None
    ) as own:
        endpoint = str(own.server.endpoint)
        # Waits for the server and its client, for as long as a busy machine needs.
        with sinuhe.RemoteTranslator(endpoint, wait=300) as translator:
            translator.translate_batch([GERMAN], options)
        with remote_backend(endpoint, options, None, False) as backend, served(backend) as url:
            assert translate(url, [GERMAN, "ein Boot"])["translatedText"] == [ENGLISH, "a yacht"]
            assert send(url, "/page/translate", {"q": [GERMAN]})[1]["translations"][0]["phrases"]
            assert send(url, "/frontend/settings", method="GET")[1]["corrections"] is False
            status, answer, _ = send(url, "/page/corrections/add", {"source": "a", "target": "b"})
            assert status == 403
            assert "unavailable" in answer["error"]


def test_a_taken_port_is_named(toy_model):
    with listen(endpoint_of("localhost", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(sinuhe.InputError, match=f"Port {port} is taken"):
            serve(toy_model, port=port)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "mt.test"])
def test_other_addresses_need_a_key_or_leave(host):
    endpoint = endpoint_of(host, 0)
    with pytest.raises(sinuhe.InputError, match="--insecure"):
        Access.on(endpoint, None, [], insecure=False)
    assert Access.on(endpoint, "sesame", [], insecure=False).api_key == "sesame"
    assert Access.on(endpoint, None, ["Proxy.test"], insecure=True).host_names == {host, "proxy.test"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"api_key": " "}, "not empty"),
        ({"host": "no address"}, "--host"),
        ({"server": "tcp://127.0.0.1:0"}, "either"),
        ({"workers": 0}, "--workers"),
    ],
)
def test_bad_options_are_named(tmp_path, options, cause):
    with pytest.raises(sinuhe.InputError, match=cause):
        serve(tmp_path, port=0, **options)


def test_an_empty_key_does_not_open_the_server(tmp_path, monkeypatch):
    monkeypatch.setenv("SINUHE_API_KEY", "")
    with pytest.raises(sinuhe.InputError, match="SINUHE_API_KEY must hold"):
        serve(tmp_path, port=0)
    with pytest.raises(sinuhe.InputError, match=r"key\.txt must hold"):
        serve(tmp_path, port=0, api_key_file=write(tmp_path / "key.txt", [""]))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(sinuhe.SinuheError, match=r'pip install "\.\[serve\]"'):
        serve(tmp_path)
