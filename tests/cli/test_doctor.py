import json


def checks(afcs, *options, status):
    lines = afcs("doctor", "--json", *options, status=status).stdout.splitlines()
    return [(check["check"], check["ok"]) for check in map(json.loads, lines)]


def test_a_sound_setup_passes_and_is_not_pinned(afcs, select):
    names = ["store", "engine", "pin", "model", "verifier", "extract"]
    assert checks(afcs, status=0) == [(name, True) for name in names]
    assert select("SELECT model FROM pins") == []


def test_it_ends_at_the_first_check_that_fails(afcs, put, monkeypatch):
    assert checks(afcs, "--model", "other", status=1)[-1] == ("model", False)
    put("Rome lies in Italy.")
    put("Oslo lies in Norway.", drain=False)
    assert checks(afcs, "--model", "other", status=1)[-1] == ("pin", False)
    monkeypatch.setenv("AFCS_DATABASE_URL", "mysql://nowhere")
    assert checks(afcs, status=1) == [("store", False)]


def test_a_model_that_agrees_with_everything_fails_as_a_verifier(afcs, model):
    model.tamper = lambda body, reply: "yes"
    assert checks(afcs, status=1)[-1] == ("verifier", False)
