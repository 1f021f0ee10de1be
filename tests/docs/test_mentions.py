"""What the manual names exists: commands, options, variables, files, pages and headings."""

import re
import shlex
import tomllib

import click
import pytest

from afcs_store.cli import main
from afcs_store.settings import Settings
from tests.docs.pages import PAGES, ROOT, examples, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def unknown_words(call):
    """The subcommands and options of one call of afcs that do not exist."""
    command, context = main, click.Context(main)
    for word in shlex.split(call, comments=True)[1:]:
        if word in ("|", "&&", "&", ";", "...") or (word.isupper() and command is main):
            return
        if option := re.match(r"\[?(--[\w-]+)", word):
            known = (p.opts + p.secondary_opts for p in command.get_params(context))
            if not any(option[1] in names for names in known):
                yield word
        elif isinstance(command, click.Group) and not (
            command := command.get_command(context, re.match(r"[\w-]*", word)[0])
        ):
            yield word
            return


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_commands_that_are_not_run_have_real_options(page):
    text = page.read_text()
    left_out = [e.text for e in examples(text) if e.language == "sh" and e.is_left_out]
    calls = re.findall(r"`(afcs [^`]+)`", prose(text))
    for command in left_out:
        if call := re.match(r"(?:[^#'\"]*? )?(afcs .*)", command.replace("\\\n", ""), re.DOTALL):
            calls.append(call[1])
    assert [(call, word) for call in calls for word in unknown_words(call)] == []


def test_an_unknown_command_or_option_is_found():
    assert list(unknown_words("afcs db prune --yes --now | head --lines 1")) == ["--now"]
    assert list(unknown_words("afcs db trim")) == ["trim"]


@each_page
def test_variables_are_settings(page):
    named = set(re.findall(r"\bAFCS_([A-Z_]+)", page.read_text()))
    keys = {name for name in named if name.endswith("API_KEY")}  # see `api_key_variable`
    assert named - keys <= set(map(str.upper, Settings.__struct_fields__))


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page.read_text())):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@each_page
def test_source_files_exist(page):
    folders = "afcs_store|benchmarks|cli|db|migrations|synthesis|tests|workers"
    paths = re.findall(rf"`((?:{folders})/[\w/.]*)`", prose(page.read_text()))
    assert [
        p for p in paths if not any((b / p).exists() for b in (ROOT, ROOT / "afcs_store"))
    ] == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]+)", PAGES[0].read_text()))
    assert {page.relative_to(ROOT).as_posix() for page in PAGES[1:]} - linked == set()


def test_the_architecture_page_lists_the_layers_that_are_checked_in_their_order():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layers = [layer.split(" | ") for layer in contracts["contracts"][0]["layers"]]
    depth = {name: at for at, layer in enumerate(layers) for name in layer}
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    listed = re.findall(r"(\w+)(?:/|\.py)`", " ".join(cells))
    assert sorted(listed) == sorted(depth)
    assert listed == sorted(listed, key=depth.get)
