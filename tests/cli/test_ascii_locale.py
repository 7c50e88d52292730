"""Commands where Python takes the terminal, the arguments and file names for ASCII."""

import json

import pytest

from tests.cli.helpers import complaint

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
NAME, NOTE = "café", "naïve ☕"


@pytest.fixture
def project(start_server):
    return start_server.project(env=ASCII)


def test_arguments_and_output_are_utf8(project):
    saved = project.cli_json("state", "save", NAME, "--note", NOTE)
    assert (saved["name"], saved["note"]) == (NAME, NOTE)


def test_an_argument_that_is_not_utf8_is_refused(project):
    line = complaint(project.cli("state", "save", NAME.encode("latin-1"), check=False))
    assert "is not UTF-8" in line


@pytest.mark.slow
def test_tables_errors_input_and_file_names_keep_their_letters(project):
    project.cli("user", "create", NAME, "--role", "viewer", "--password-stdin", input=f"a long {NOTE} one")
    assert NAME in project.cli("user", "list").stdout
    assert NAME in complaint(project.cli("tool", "enable", NAME, check=False))

    project.write(f"{NAME}.json", project.cli("state", "export").stdout)
    project.cli("tool", "set", "code_exec", f"category={NOTE}")
    project.cli("state", "import", f"{NAME}.json", "--replace")
    assert f"{NAME}.json" in json.dumps(project.cli_json("audit", "list"), ensure_ascii=False)


@pytest.mark.slow
def test_a_backup_goes_to_a_folder_of_any_name(project):
    project.env["TOOLHUB_DATABASE_URL"] = ""
    project.cli("key", "list")
    assert project.cli_json("backup", f"{NAME}/{NAME}") == {"folder": str(project.folder / NAME / NAME)}
    assert (project.folder / NAME / NAME / "toolhub.sqlite3").exists()


@pytest.mark.slow
def test_a_plugin_path_that_the_locale_cannot_hold_gets_one_line(project):
    project.write(f"{NAME}.py", "")
    assert "PYTHONUTF8=1" in complaint(project.cli("plugin", "load", "--path", f"{NAME}.py", check=False))


def test_a_setting_that_the_locale_cannot_hold_gets_one_line(project):
    project.write(".env", f"GREETING={NOTE}\n")
    assert "PYTHONUTF8=1" in complaint(project.cli("key", "list", check=False))


@pytest.mark.slow
def test_a_tool_may_print_any_letter_in_a_worker(start_server):
    source = """
        from toolhub import Plugin

        plugin = Plugin("tea")

        @plugin.tool
        def brew(kind: str):
            print(kind, flush=True)
    """
    server = start_server({"tea.py": source}, ASCII, ["--workers", "2"])
    call = server.admin.post("/api/v1/calls", json={"tool": "brew", "arguments": {"kind": NOTE}}).json()
    assert (call["status"], NOTE in server.output) == ("succeeded", True)
