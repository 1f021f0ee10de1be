from pathlib import Path

from afcs_store.settings import Settings
from afcs_store.synthesis.recipes.declaring import declared
from afcs_store.workers import WorkOptions
from afcs_store.workers.fleet.worker import WorkerConfig


def test_a_worker_in_another_folder_finds_the_prompts_of_a_recipe(tmp_path, monkeypatch):
    Path("own.jinja").write_text("--- user\nRetell {{ text }}\n")
    recipes = {"mine": {"like": "wrap", "prompts": {"wrap_qa": "own.jinja"}}, "raw": {}}
    here = declared(recipes)
    config = WorkerConfig.of(Settings(database_url="postgresql://", recipes=recipes), WorkOptions())
    monkeypatch.chdir(tmp_path.parent)
    assert declared(config.settings.recipes) == here
