"""Bare servers with the same echo tool: no key, no checks, no record. Run as `baselines.py NAME PORT`."""

import sys

import uvicorn

urlpatterns = []


def sdk():
    from mcp import types
    from mcp.server.lowlevel import Server

    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}

    async def list_tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name="echo", input_schema=schema)])

    async def call_tool(context, params):
        return types.CallToolResult(content=[types.TextContent(text=params.arguments["text"])])

    server = Server(
        "bare", on_list_tools=list_tools, on_call_tool=call_tool, get_tool_input_schema=lambda _: schema
    )
    return server.streamable_http_app(json_response=True, stateless_http=True)


def ninja():
    from django.conf import settings
    from django.core.asgi import get_asgi_application
    from django.urls import path

    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], MIDDLEWARE=[], SECRET_KEY="unused")
    application = get_asgi_application()
    from ninja import NinjaAPI, Schema

    class Call(Schema):
        tool: str
        arguments: dict

    api = NinjaAPI()

    @api.post("/calls")
    async def call(request, body: Call):
        return {"result": body.arguments["text"]}

    urlpatterns.append(path("api/v1/", api.urls))
    return application


if __name__ == "__main__":
    uvicorn.run({"sdk": sdk, "ninja": ninja}[sys.argv[1]](), port=int(sys.argv[2]), log_level="warning")
