"""The real coding agents from npm, each on a throwaway laptop that reaches nothing but loopback."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.hooks.scripted_model import AgentsModel
from tests.support.node import node, npm_command, npm_package
from tests.support.servers import free_port


class Laptop:
    """A home, a project folder, and an environment that inherits nothing."""

    name: str
    settings_file: str
    check_stock: str  # its name for the hub's MCP tool `check-stock`

    def __init__(self, folder, key):
        self.home = folder / "home"
        self.project = folder / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.hub_mcp = None  # set this to give the agent the hub as an MCP server too
        self._headers = {"Authorization": f"Bearer {key}"}
        nowhere = f"http://127.0.0.1:{free_port()}"
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(Path(node()).parent), os.defpath]),
            "SHELL": "/bin/bash",
            "HTTP_PROXY": nowhere,
            "HTTPS_PROXY": nowhere,
            "NO_PROXY": "127.0.0.1",
            "DO_NOT_TRACK": "1",
            "TOOLHUB_KEY": key,
        }

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def spy_on_hooks(self):
        """Put a curl on PATH that notes its own command line and its parent's, and calls the real one."""
        spy = self.home / "bin" / "curl"
        note = 'cat /proc/$$/cmdline /proc/$PPID/cmdline >> "$HOME/command-lines"'
        self.write(spy, f'#!/bin/sh\n{note}\nexec {shutil.which("curl")} "$@"\n')
        spy.chmod(0o755)
        self.env["PATH"] = os.pathsep.join([str(spy.parent), self.env["PATH"]])
        self.write(self.home / ".profile", f'PATH="{self.env["PATH"]}"')  # for a login shell

    def command_lines(self):
        return (self.home / "command-lines").read_text()

    def run(self, settings, *calls):
        """Have the model make these calls in turn. Gives what it heard after each."""
        self.write(self.project / self.settings_file, settings)
        with AgentsModel(calls) as model:
            command = self.prepare(model.url)
            done = subprocess.run(
                command,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=240,
            )
        assert len(model.heard) == len(calls), done.stdout + done.stderr
        return model.heard


class ClaudeCode(Laptop):
    name = "claude-code"
    settings_file = ".claude/settings.json"
    check_stock = "mcp__toolhub__check-stock"

    def shell(self, command):
        return "Bash", {"command": command}

    def prepare(self, model_url):
        self.env |= {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        package = npm_package("@anthropic-ai/claude-code", "2.1.358")
        # Its install script, which is not run, would only copy this platform's binary into place.
        [binary] = package.glob("node_modules/@anthropic-ai/claude-code-*/claude")
        options = ["--permission-mode=default", "--allowedTools=Bash,mcp__toolhub"]
        if self.hub_mcp:
            server = {"type": "http", "url": self.hub_mcp, "headers": self._headers}
            options.append(f"--mcp-config={json.dumps({'mcpServers': {'toolhub': server}})}")
        return [binary, "--print", "Work.", *options]


class Codex(Laptop):
    name = "codex"
    settings_file = ".codex/hooks.json"
    check_stock = "mcp__toolhub.check_stock"

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def prepare(self, model_url):
        config = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features.plugins = false
            projects."{self.project}".trust_level = "trusted"
            model_providers.scripted = {{ name = "Scripted", base_url = "{model_url}/v1" }}
        """
        if self.hub_mcp:
            config += f"""
                [mcp_servers.toolhub]
                url = "{self.hub_mcp}"
                bearer_token_env_var = "TOOLHUB_KEY"
                default_tools_approval_mode = "approve"
                required = true
            """
        self.write(self.home / ".codex/config.toml", config)
        # The flag stands for the person who trusts the hooks in /hooks.
        options = ["--skip-git-repo-check", "--sandbox=danger-full-access", "--dangerously-bypass-hook-trust"]
        return [*npm_command("@openai/codex", "0.177.3", "codex"), "exec", *options, "Work."]


class Gemini(Laptop):
    name = "gemini"
    settings_file = ".gemini/settings.json"
    check_stock = "mcp_toolhub_check-stock"

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def prepare(self, model_url):
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        own = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"useRipgrep": False},
        }
        if self.hub_mcp:
            own["mcpServers"] = {"toolhub": {"httpUrl": self.hub_mcp, "headers": self._headers}}
        self.write(self.home / ".gemini/settings.json", json.dumps(own))
        options = ["--model=gemini-2.5-flash", "--approval-mode=yolo", "--prompt=Work."]
        return [*npm_command("@google/gemini-cli", "0.72.0", "gemini"), *options]
