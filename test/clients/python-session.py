"""Runs the code on each line of input, a JSON string, and prints the value of its last expression as JSON."""

import ast
import json
import sys

from pydantic_core import to_jsonable_python

names = {}
exec("from openai_codex import *", names)
for line in sys.stdin:
    try:
        *statements, last = ast.parse(json.loads(line)).body
        exec(compile(ast.Module(statements, []), "step", "exec"), names)
        value = eval(compile(ast.Expression(last.value), "step", "eval"), names)
        reply = {"value": to_jsonable_python(value, by_alias=False)}
    except Exception as error:
        reply = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(reply), flush=True)
