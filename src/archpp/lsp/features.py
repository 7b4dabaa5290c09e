"""The messages that the server answers."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lsprotocol import types

from archpp.lsp.actions import actions_for
from archpp.lsp.analysis.branches import Branch
from archpp.lsp.analysis.inspector import Inspector
from archpp.lsp.analysis.setup import Options
from archpp.lsp.server import Server
from archpp.lsp.worker import collect_garbage_steadily
from archpp.output.terminal import printable

CHOOSE_TARGET = "archpp.chooseTarget"
LIST_TARGETS = "archpp.listTargets"
_ARROW = "\N{RIGHTWARDS ARROW}"
"""Sets a hint apart from a condition that ends in a number."""
_EVERY_TARGET = "All targets"


def serve(options: Options) -> None:
    """Talk to an editor on standard input and output, until it says to stop or goes away."""
    collect_garbage_steadily()
    os.chdir(os.sep)  # A new Python looks for modules in its working directory, which must not be a project.
    with TemporaryDirectory(prefix="archpp-") as scratch:
        server = Server(options, Path(scratch))
        for method, handler in _HANDLERS.items():
            server.feature(method)(handler)
        actions = types.CodeActionOptions([types.CodeActionKind.QuickFix, types.CodeActionKind.Source])
        server.feature(types.TEXT_DOCUMENT_CODE_ACTION, actions)(_code_actions)
        server.command(CHOOSE_TARGET)(_choose_target)
        server.command(LIST_TARGETS)(_list_targets)
        try:
            server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))  # pygls closes it.
        finally:
            server.close()


def _initialize(server: Server, params: types.InitializeParams) -> None:
    server.documents.codec = server.workspace.position_codec
    _configure(server, params.initialization_options)
    if server.supports("text_document.inlay_hint"):
        server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_inlay_hints)
    else:
        server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lenses)
    server.begin()


def _change_configuration(server: Server, params: types.DidChangeConfigurationParams) -> None:
    if isinstance(params.settings, dict):
        _configure(server, params.settings.get("archpp"))


def _configure(server: Server, options: object) -> None:
    if isinstance(options, dict) and "target" in options:
        server.choose_target(options["target"])


def _open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    server.documents.put(opened.uri, opened.text, opened.version)
    server.wake()


def _change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        server.documents.put(params.text_document.uri, change.text, params.text_document.version)
    server.wake()


def _close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.documents.close(params.text_document.uri)
    server.wake()


async def _hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    if not (document := server.documents.get(params.text_document.uri)):
        return None
    if not (hover := await server.ask(Inspector.hover, document, document.point(params.position))):
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, hover.markdown)
    return types.Hover(content, document.range(hover.stretch))


async def _definitions(server: Server, params: types.DefinitionParams) -> list[types.Location]:
    if not (document := server.documents.get(params.text_document.uri)):
        return []
    found = await server.ask(Inspector.destinations, document, document.point(params.position))
    files = ((server.documents.at(path), stretch) for path, stretch in found or ())
    return [types.Location(file.uri, file.range(stretch)) for file, stretch in files]


async def _inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    return [
        types.InlayHint(end, f"{_ARROW} {printable(branch.label)}", padding_left=True)
        for branch, end in await _branches(server, params.text_document.uri)
        if params.range.start.line <= end.line <= params.range.end.line
    ]


async def _code_lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    return [
        types.CodeLens(types.Range(end, end), _offering_targets(printable(branch.label), uri))
        for branch, end in await _branches(server, uri)
    ]


def _offering_targets(title: str, uri: str) -> types.Command:
    return types.Command(title, CHOOSE_TARGET, arguments=[{"uri": uri}])


async def _branches(server: Server, uri: str) -> list[tuple[Branch, types.Position]]:
    """Each with the end of its directive."""
    if not (document := server.documents.get(uri)):
        return []
    return [(branch, document.end_of(branch.body.start - 1)) for branch in await server.branches(document)]


async def _code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    document, publisher = server.documents.get(params.text_document.uri), server.publisher
    if not document:
        return []
    await server.settled(document)
    if server.documents.get(document.uri) is not document:
        return []
    actions = [
        action
        for finding in publisher.findings_in(document.path)
        if params.range.start.line < finding.line <= params.range.end.line + 1
        for action in actions_for(finding, publisher.diagnostic(finding, document), server.documents)
    ]
    if document.lines[document.point(params.range.start).line - 1].lstrip().startswith(("#if", "#el")):
        command = _offering_targets("Dim what a target leaves out...", document.uri)
        actions.append(types.CodeAction(command.title, types.CodeActionKind.Source, command=command))
    return [action for action in actions if not params.context.only or action.kind in params.context.only]


async def _list_targets(server: Server, uri: str) -> list[dict[str, str]]:
    document = server.documents.get(uri)
    branch_map = await server.ask(Inspector.branch_map, document) if document else None
    return [{"name": name, "description": socs} for name, socs in branch_map.choices] if branch_map else []


async def _choose_target(server: Server, *arguments: Any) -> None:
    """Takes a target's name, or nothing to dim no lines, or `{"uri": ...}` to offer a document's targets."""
    choice = arguments[0] if arguments else None
    if isinstance(choice, dict):
        titles = [
            _EVERY_TARGET,
            *(each["name"] for each in await _list_targets(server, str(choice.get("uri")))),
        ]
        question = types.ShowMessageRequestParams(
            types.MessageType.Info, "Dim the lines left out on:", list(map(types.MessageActionItem, titles))
        )
        if not (answer := await server.window_show_message_request_async(question)):
            return
        choice = None if answer.title == _EVERY_TARGET else answer.title
    server.choose_target(choice)


_HANDLERS: dict[str, Callable[..., Any]] = {
    types.INITIALIZE: _initialize,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: _change_configuration,
    types.TEXT_DOCUMENT_DID_OPEN: _open,
    types.TEXT_DOCUMENT_DID_CHANGE: _change,
    types.TEXT_DOCUMENT_DID_CLOSE: _close,
    types.TEXT_DOCUMENT_HOVER: _hover,
    types.TEXT_DOCUMENT_DEFINITION: _definitions,
}
