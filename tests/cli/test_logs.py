import json

from tests.stores import biography, wait_until


def entries(process, status):
    _, errors = process.communicate()
    assert process.returncode == status, errors
    return [json.loads(line) for line in errors.splitlines()]


def test_warnings_and_failures_are_json_lines(put, model, spawn):
    put(biography(1), drain=False)
    model.hold = lambda prompt: True
    model.tamper = lambda body, reply: ""
    worker = spawn("work", "--drain", "--log-json")
    wait_until(lambda: model.held)
    model.go_down()
    warning = json.loads(worker.stderr.readline())
    model.hold = None
    model.come_up()
    assert (warning["level"], warning["pid"]) == ("warning", worker.pid)
    assert model.url in warning["message"]
    last = entries(worker, 1)[-1]
    assert last["level"] == "error"
    assert "afcs retry" in last["message"]


def test_the_error_that_ends_a_worker_is_a_json_line_and_keeps_its_status(spawn):
    [entry] = entries(spawn("work", "--log-json", "--recipe", "no\nsuch"), 2)
    assert entry["level"] == "error"
    assert "There is no recipe" in entry["message"]
