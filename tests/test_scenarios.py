"""Small projects with the right answer. The format is at the top of cases/scenarios.toml."""

from pathlib import Path

import pytest

from archpp.workspace.documents import shipped_toml

SCENARIOS = shipped_toml(Path(__file__).parent / "cases/scenarios.toml")["scenario"]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: f"{each['area']}: {each['name']}")
def test_scenario(scenario, archpp, write, tmp_path, monkeypatch, request):
    def filled(text):
        if "{sdk}" in text:
            text = text.replace("{sdk}", str(request.getfixturevalue("corpus") / "asc-devkit"))
        return text.replace("{root}", str(tmp_path))

    files = {name: filled(text) for name, text in scenario["files"].items()}
    for name, text in files.items():
        write(name, text)
    for name, target in scenario.get("links", {}).items():
        (tmp_path / name).symlink_to(target)
    for name, value in scenario.get("env", {}).items():
        monkeypatch.setenv(name, filled(value))
    monkeypatch.chdir(tmp_path / scenario.get("cwd", ""))
    arguments = [filled(argument) for argument in scenario["run"]]

    run = archpp(*arguments)

    output = run.stdout + run.stderr * scenario.get("stderr", False)
    assert [word for word in scenario.get("has", ()) if word not in output] == [], run
    assert [word for word in scenario.get("lacks", ()) if word in output] == [], run
    assert run.status == scenario.get("status", run.status), run
    if "rules" in scenario:
        findings = archpp(*arguments, "--format", "json").json["findings"]
        assert {finding["rule"] for finding in findings} == set(scenario["rules"]), run
    if "changed" in scenario:
        assert archpp(*arguments, "--format", "json").json["targets"] == scenario["changed"], run
    expected = {name: files[name] for name in scenario.get("unchanged", ())} | scenario.get("becomes", {})
    assert {name: (tmp_path / name).read_text() for name in expected} == expected
    assert [name for name in scenario.get("absent", ()) if (tmp_path / name).exists()] == []
