"""Plain scripts in processes of their own, as users write them."""


def test_importing_starts_nothing_and_writes_nothing(project):
    done = project.script("""
        import sys, threading
        import toolhub
        assert "django" not in sys.modules
        for name in dir(toolhub):
            assert name == "Hub" or getattr(toolhub, name)
        from django.conf import settings
        heavy = sys.modules.keys() & {"mcp", "openai", "anthropic"}
        print(threading.active_count(), settings.configured, heavy)
    """)
    assert done.stdout == "1 False set()\n"
    assert not project.home.exists()


def test_a_script_mixes_plain_code_and_loops_and_ends_with_nothing_unwritten(project):
    first = project.script("""
        import asyncio, threading
        import toolhub
        from toolhub import Agent, TimedOutError, Tool, tool

        async def on_my_loop():
            return id(asyncio.get_running_loop())

        async def main():
            agent = Agent.create("anthropic", "unused", [on_my_loop])
            agent.tools.disable("on_my_loop")
            assert await toolhub.open().tools.execute("on_my_loop") == id(asyncio.get_running_loop())
            assert toolhub.open().tools.execute_sync("add", {"a": 1, "b": 1}) == 2
            return agent

        async def leave_a_call_waiting():
            asked = asyncio.Event()
            tools.on("approval:requested", lambda event: asked.set())
            task = asyncio.create_task(tools.execute("held"))
            await asked.wait()

        tools = toolhub.open().tools
        tools.register_all([on_my_loop, tool(lambda a, b: a + b, name="add")])
        tools.register(Tool("hang", execute=lambda arguments: threading.Event().wait()), timeout=0.05)
        tools.register(Tool("held", execute=print), requires_approval=True)
        agents = [asyncio.run(main()) for _ in range(2)]
        agents[0].tools.enable("on_my_loop")
        asyncio.run(agents[0].tools.execute("on_my_loop"))
        asyncio.run(leave_a_call_waiting())
        try:
            tools.execute_sync("hang")
        except TimedOutError:
            tools.disable("add")
        for number in range(200):
            tools.register(Tool(f"tool{number}", execute=print))
    """)
    second = project.script("""
        import toolhub
        hub = toolhub.open()
        from toolhub.store.models import Call, Process, Tool
        print(*Call.objects.order_by("id").values_list("status", flat=True))
        print(Tool.objects.count(), Process.objects.count(), hub.tools.list())
        print(hub.tools.register(toolhub.Tool("add", execute=print)).enabled)
    """)

    assert (first.stdout, first.stderr) == ("", "")
    assert second.stdout.splitlines() == ["succeeded " * 5 + "cancelled timed_out", "204 0 []", "False"]


def test_inside_another_django_project_it_points_to_rest_and_mcp(project):
    project.write("their_settings.py", 'SECRET_KEY = "theirs"')
    done = project.script("""
        import os
        os.environ["DJANGO_SETTINGS_MODULE"] = "their_settings"
        import django
        django.setup()
        from toolhub import Agent, SetupFailedError, ToolManager
        try:
            Agent.create("openai", "unused")
        except SetupFailedError as error:
            print(error)
    """)

    assert "another Django project" in done.stdout
    assert "REST or MCP" in done.stdout
    assert not project.home.exists()
