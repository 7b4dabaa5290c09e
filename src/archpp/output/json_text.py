"""JSON that every parser accepts, whatever bytes the sources held."""

import json
import re

_NOT_UTF8 = re.compile("[\ud800-\udfff]")


def format_json(document: object) -> str:
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return _NOT_UTF8.sub("\N{REPLACEMENT CHARACTER}", text)
