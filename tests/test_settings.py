"""Parameters and params files."""

import json
from pathlib import Path

import pytest
from conftest import KEY, ROOT

import isokit
from isokit.cli import main
from isokit.models import catalog
from isokit.settings import Settings, read_params

CLEAN = "output_dir: out/café\nmax_samples: 3\ntasks:\n  - math_parity\n  - puzzle\n"


def settings_of(content):
    Path("p.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Settings.check(read_params(Path("p.yaml")), "p.yaml")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("max_samples", "Max-Samples").replace("  -", "\t-"),
        CLEAN.replace("out/café", '"out\\café"'),
        "output_dir: out/café\nmax_samples: '3'\ntasks: math_parity, puzzle\nbase_url:\n",
    ],
)
def test_a_params_file_reads_the_same_however_it_was_saved(content):
    expected = Settings(output_dir="out/café", max_samples=3, tasks=["math_parity", "puzzle"])
    assert settings_of(content) == expected


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("max_sample: 3", 'no parameter "max_sample". Did you mean "max_samples"'),
        ("sample: 3", 'no parameter "sample". Did you mean "max_samples"'),
        ("parser_model: x", 'Did you mean "judge_model"'),
        ("model: x", 'Did you mean "models"'),
        ("max_samples: 0", "max_samples is 0"),
        ("max_samples: yes", "max_samples is True"),
        ("seed: 1\nseed: 2", 'line 2: .*"seed" is given twice'),
        ("tasks: [a", "not valid YAML"),
        ("- a", "name: value"),
        ("methods: cot", '"cot" is not known here'),
        ("box_convention: percent", "not one of pixels"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
        (LAUGHS, "expands to over"),
        (f"options: {{headers: {{Authorization: {KEY}}}}}", "looks like a key"),
        (f"options: {{X-Token: {KEY}}}", "looks like a key"),
        (f"models: [{{model: m, api_key: {KEY}}}]", "looks like a key"),
        (f"base_url: http://me:{KEY}@127.0.0.1/v1", "put the key in API_KEY"),
    ],
)
def test_a_faulty_params_file_names_the_file_the_field_and_the_fix(content, message):
    with pytest.raises(isokit.InputError, match=rf"p\.yaml.*{message}") as error:
        settings_of(content)
    assert KEY not in str(error.value)


def test_a_params_file_that_imports_asks_no_model_unless_it_names_one():
    assert settings_of("source: logs").models == []
    assert settings_of("source: logs\nmodels: m").models == ["m"]


def test_an_input_is_found_beside_its_params_file():
    Path("study/rows").mkdir(parents=True)
    Path("study/p.yaml").write_text("data: rows")
    assert read_params(Path("study/p.yaml")) == {"data": "study/rows"}


@pytest.mark.parametrize("file", sorted((ROOT / "params").iterdir()), ids=lambda path: path.name)
def test_each_shipped_params_file_is_valid_and_names_current_models(file):
    settings = Settings.check(read_params(file))
    known = {
        catalog.QUICKSTART_MODEL,
        *(f"{provider}/{name}" for provider, name in catalog.DEFAULTS.items()),
        f"openai/{catalog.DEFAULT_PARSER}",
    }
    names = [model["model"] if isinstance(model, dict) else model for model in settings.models]
    assert {*names, settings.judge_model} <= {None, *known}


def test_the_notebooks_open_the_quickstarts_folder_and_ask_its_model():
    quickstart = Settings.check(read_params(ROOT / "params/quickstart.yaml"))
    assert quickstart.output_dir == Settings().output_dir == "results/quickstart"
    assert quickstart.models == Settings().models


NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_parameters_cell_equals_the_settings_and_no_output_is_saved(notebook):
    import papermill

    seen = papermill.inspect_notebook(str(notebook))
    assert 0 < len(seen) <= 14
    usual = Settings()
    if notebook.stem == "08_robustness":  # its params file's run, on fewer problems
        usual = Settings.check(read_params(ROOT / "params/robustness.yaml") | {"max_samples": 16})
    for name, parameter in seen.items():
        assert parameter["help"]
        assert parameter["default"].replace('"', "'") == repr(getattr(usual, name))
    assert not any(cell.get("outputs") for cell in json.loads(notebook.read_text())["cells"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval --data generated --base-url URL --tasks math_party", 'Did you mean "math_parity"'),
        ("eval --data generated --model llama", 'Unknown model "llama"'),
        ("eval --data generated --model claude-3-opus", "Set ANTHROPIC_API_KEY"),
        ("eval --data generated --base-url URL --parser-model openai/p", "Set OPENAI_API_KEY"),
        ("eval --data generated --base-url URL --views stroy", 'Did you mean "story"'),
        ("eval --data generated --base-url URL --concurrency many", "concurrency is 'many'"),
        ("eval --data generated --base-url localhost:8000", "must be a URL"),
        ("eval --data nowhere --base-url URL", "nowhere: no such folder"),
        ("run QUICKSTART -p limt 5", 'no parameter "limt". Did you mean "max_samples"'),
        ("run QUICKSTART -p judge_model gpt-4o", "Set OPENAI_API_KEY"),
        ("run QUICKSTART -p tasks [1,2]", "1 is not a task's name"),
        ("run QUICKSTART -p only {task:~parity}", 'no run here has the task "parity"'),
        ("run QUICKSTART -p judge_model [a,b]", "judge_model: write a name"),
        ("run QUICKSTART -p models [{model:~m,temperature:~hot}]", "temperature is 'hot'"),
        ("run QUICKSTART -p cluster local:0", "cluster: write local"),
        ("run QUICKSTART -p cluster slurm -p dry_run true", "cluster: write local"),
        ("run absent.yaml", "absent.yaml: no such file"),
        ("infer m --data . --base-url URL", "no datasets.json"),
        ("judge j .", "no results here"),
        ("import . --output-dir out", "no results here"),
        ("aggregate", "isobench_results: no results here"),
        ("generate --tasks puzle --output-dir out", 'Did you mean "puzzle"'),
    ],
)
def test_bad_input_gets_one_message_and_status_2_and_nothing_happens(
    server, capsys, arguments, message
):
    names = {"URL": server.url, "QUICKSTART": str(ROOT / "params/quickstart.yaml")}
    words = [word.replace("~", " ") for word in arguments.split()]
    assert main([names.get(word, word) for word in words]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not server.calls and not list(Path().iterdir())


def test_what_a_notebook_imported_under_a_parameters_name_is_no_parameter():
    for imported in (isokit.figures, isokit.figures.forest):
        variables = {"figures": imported, "scorer": isokit.figures.forest, "seed": 3}
        settings = isokit.notebook_settings(variables)
        assert (settings.figures, settings.seed, settings.scorer) == (True, 3, variables["scorer"])
