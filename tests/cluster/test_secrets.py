"""No password or key is in any output, log, release or table, whether things go well or badly."""

import logging
import shutil
import traceback
from base64 import b64encode
from pathlib import Path

from aiohttp import web
from click.testing import CliRunner

from afcs_store.cli import main
from tests.stores import biographies, write_records

SECRET = "hunter2"
LOGIN = f"localhost:{SECRET}"
"""Where the user is taken for the host, that is still the test's own."""
# Each is unusable: its form is wrong, or nothing listens on the test's host at that port.
BAD_DATABASES = [
    f"postgresql://{LOGIN}@localhost:1/corpus",
    f"postgres://{LOGIN}@[::1]:1,localhost:2/corpus?sslpassword={SECRET}",
    f"postgresql+psycopg://{LOGIN}@localhost/corpus",
    f" postgresql://{LOGIN}@localhost/corpus\n",
    f"postgresql://{LOGIN}",
    f"postgresql://{LOGIN}@[::1/corpus",
    f"postgresql://localhost/corpus&password={SECRET}",
    f"postgresql://localhost/postgres?pasword={SECRET}&user=me",
    f"host=localhost password={SECRET}",
    *(f"postgresql://localhost:a{sign}{SECRET}@localhost/postgres" for sign in "@/?#%:& "),
    *(f"postgresql://{LOGIN}{sign}a@localhost/postgres" for sign in "@/?#%"),
]
BAD_SERVERS = [
    f"{LOGIN}@localhost:1/v1",
    f"http://{LOGIN}",
    f"http://{LOGIN}@[::1/v1",
    f"ftp://{LOGIN}@localhost:1/v1",
    *(f"http://{LOGIN}{sign}a@localhost:1/v1" for sign in "/?#"),
]


def refuse_one_page(body, reply):
    """Some servers repeat the key in their errors."""
    if "1500" not in body["messages"][-1]["content"]:
        return reply
    return web.json_response({"error": {"message": f"Bad request by {SECRET}."}}, status=400)


def failure_of(arguments, **variables):
    result = CliRunner().invoke(main, arguments, env=variables)
    assert result.exit_code in (1, 2), (arguments, variables, result.output)
    is_crash = not isinstance(result.exception, SystemExit)
    return result.output + "".join(traceback.format_exception(result.exception) * is_crash)


def test_no_secret_is_shown_or_kept(node1, model_on_node1, ray_folder, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "afcs_store")
    model_on_node1.tamper = refuse_one_page
    articles = write_records(tmp_path / "articles.jsonl", biographies(2))
    said = [node1.run("afcs", "db", "start", "--listen")]
    password = Path(".afcs/postgres/password").read_text()
    url = f"postgresql://afcs_worker:{password}@127.0.0.1/postgres"
    with_login = model_on_node1.url.replace("://", f"://{LOGIN}@")
    node1.variables |= {"AFCS_API_KEY": SECRET, "RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}
    said += [
        node1.run("afcs", "ingest", articles),
        node1.run("afcs", "work", "--ray", "--drain", "--keep-calls", status=1),
        node1.run("afcs", "work", "--ray", "--server-url", with_login, status=2),
    ]
    shown = {tuple(result.args): result.stdout + result.stderr for result in said}

    def in_this_process():
        good = {"AFCS_DATABASE_URL": url, "AFCS_SERVER_URL": with_login}
        for command in ("retry", "work --drain", "doctor", "status", "export corpus"):
            shown[command] = CliRunner().invoke(main, command, env=good).output
        for bad in BAD_DATABASES:
            shown[bad] = failure_of("status", AFCS_DATABASE_URL=bad)
        for bad in BAD_SERVERS:
            shown[bad] = failure_of("doctor", **good | {"AFCS_SERVER_URL": bad})
            shown["embed", bad] = failure_of(
                "work --drain --stage embed", **good, AFCS_EMBED_URL=bad, AFCS_EMBED_MODEL="any"
            )
            shown["wiki", bad] = failure_of("ingest wiki:en:Leeds", **good, AFCS_WIKI_URL=bad)
        failures = CliRunner().invoke(main, ["sql", "SELECT error FROM failures"], env=good)
        assert "Bad request by" in failures.output + shown["status"]

    node1.call(in_this_process)
    node1.run("afcs", "db", "stop")  # which writes every table to its file
    shown["log"] = caplog.text
    files = [path for folder in (tmp_path, ray_folder) for path in folder.rglob("*")]
    names = {path.name for path in files}
    assert {"manifest.json", "server.log", "raylet.out", "gcs_server.out"} < names
    secrets = [SECRET.encode(), password.encode(), b64encode(LOGIN.encode())]
    kept = ((path.name, path.read_bytes()) for path in files if path.is_file())
    assert [name for name, data in kept if any(map(data.__contains__, secrets))] == ["password"]
    told = {key: text for key, text in shown.items() if any(s in text.encode() for s in secrets)}
    assert told == {}
    assert node1.calls_out() == 0
    shutil.rmtree(".afcs")
