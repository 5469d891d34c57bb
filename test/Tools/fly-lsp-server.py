# RUN: %python %s
"""An editor's session: errors as the text changes, and the definition and type of a value."""

import json
import re
import subprocess

URI = "file:///a%20folder/k.mlir"
TEXT = """func.func @f(%l: !fly.layout<(2,3):(1,2)>) -> i32 {
  %size = fly.size(%l) : (!fly.layout<(2,3):(1,2)>) -> !fly.int_tuple<N>
  %n = fly.get_scalar(%size) : (!fly.int_tuple<N>) -> i32
  return %n : i32
}""".replace("\n", "\r\n")
USE = {"textDocument": {"uri": URI}, "position": {"line": 2, "character": 24}}


def frame(method, parameters, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more})
    return f"Content-Length: {len(body)}\r\n\r\n{body}"


opened = {"uri": URI, "languageId": "mlir", "version": 1, "text": TEXT.replace("N", "5")}
changed = {
    "textDocument": {"uri": URI, "version": 2},
    "contentChanges": [{"text": TEXT.replace("N", "6")}],
}
session = [
    frame("initialize", {"capabilities": {}}, id=1),
    frame("textDocument/didOpen", {"textDocument": opened}),
    frame("textDocument/didChange", changed),
    frame("textDocument/definition", USE, id=2),
    frame("textDocument/hover", USE, id=3),
    frame("shutdown", None, id=4),
    frame("exit", None),
]
printed = subprocess.check_output(["fly-lsp-server"], input="".join(session).encode(), timeout=60)
replies = [json.loads(body) for body in re.split(rb"Content-Length: \d+\r\n\r\n", printed)[1:]]
results = {reply["id"]: reply["result"] for reply in replies if "id" in reply}
(wrong,), right = (reply["params"]["diagnostics"] for reply in replies if "params" in reply)

assert "yields !fly.int_tuple<6>" in wrong["message"] and right == [], (wrong, right)
assert wrong["range"]["start"] == {"line": 1, "character": 10}, wrong
assert results[2][0]["range"]["start"] == {"line": 1, "character": 2}, results[2]
assert "!fly.int_tuple<6>" in results[3]["contents"]["value"], results[3]
assert (
    subprocess.check_output(["fly-lsp-server", "--version"]).split()[1:]
    == (subprocess.check_output(["fly", "--version"]).split()[1:2])
)
