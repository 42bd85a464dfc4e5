"""What lines of code define, in any language: symbols, settings, variables and options."""

import re
from collections.abc import Container, Iterator

from kb.pages.code_names import DASHED, LIKE_CODE, WORD

_KEYWORD = r"defp?|class|function\*?|func(?: \([^()]*\))?|fn|fun|sub|struct|enum|interface|trait|type|define"
_DECLARES = re.compile(rf"\b(?:{_KEYWORD}) +(?:self\.)?$")
_MODIFIER = r"export|pub(?:\(\w+\))?|public|protected|static|final|readonly|async|const|let|var|val|ENV|ARG"
_BEGINS_A_LINE = re.compile(rf"\s*(?:(?:{_MODIFIER}|-) +)*(?:self\.)?$")
_IS_LOCAL = re.compile(r"\s+(?:const|let|var|val) +$")
_HAS_A_TYPE = re.compile(r"\s*(?!return|await|new|else|throw|yield)(?:[\w:<>,\[\]*&]+ +)+[*&]?$")
_IS_GIVEN_A_VALUE = re.compile(r"\??\s*(?::(?![:=])|=(?![=>]))")
_IS_GIVEN_A_TYPE = re.compile(r"\??: *(?:[A-Z&]|(?:bool|str|int|float|list|dict|number|[iu]\d\d|usize)\w*\b)")
_OPENS_A_BODY = re.compile(r"(?:<.*>)?\([^;]*\)[^;()=]*\{\s*$")
_READS_A_VARIABLE = re.compile(r"""(?:["'$]|\$\{|env\.)$""")
_IS_A_KEY = re.compile(r"""(?:[(\[]|[^=!]= |\b[Nn]ame(?:=|: +))["'][\w.]*\0["']|["']\0["']:""")
_TAKES_OPTIONS = re.compile(r"option|argument|flag|argv|\barg\b|\bcase\b|==|\bin\b|includes", re.I)
_QUOTES_AN_OPTION = re.compile(r"""["'](?:-[\w-]+[ ,/|]+)*$""")
_IS_A_SHELL_CASE = re.compile(r"\s*(?:-[\w-]+ *\| *)*\0(?:=\*)?(?: *\| *-[\w=*-]+)*\)")
_NAMES_AN_OPTION = re.compile(r"""(?:flag|option|long|alias)[^"']*["']$""", re.I)


def words_in(text: str) -> set[str]:
    return {*WORD.findall(text), *DASHED.findall(text)}


def spellings(name: str) -> set[str]:
    """Libraries make `--dry-run` of `dry_run`, `dryRun` or "dry-run"."""
    bare = name.removeprefix("--")
    return {name, bare, bare.replace("-", "_"), re.sub(r"-(.)", lambda dash: dash[1].upper(), bare)}


def definitions(
    lines: list[str], above: list[str], among: Container[str] | None = None
) -> Iterator[tuple[str, str]]:
    """Each name, with what leads up to it. `among` holds the only spellings that matter."""
    for line in lines:
        for word in (*WORD.finditer(line), *DASHED.finditer(line)):
            if among is None or word[0] in among:
                before, after = line[: word.start()], line[word.end() :]
                names = _defined(" ".join(above), before, word[0], after)
                yield from ((name, f"{kind}{before.strip()}") for kind, name in enumerate(names) if name)
        above = [*above[-1:], line]


def _defined(above: str, before: str, word: str, after: str) -> tuple[str | None, ...]:
    """The word as a symbol, as an option, and as a setting that has dashes for its underscores."""
    if word.startswith("--"):
        is_parsed = _QUOTES_AN_OPTION.search(before) and _TAKES_OPTIONS.search(above + before + after)
        return None, word if is_parsed or _IS_A_SHELL_CASE.match(f"{before}\0{after}") else None
    is_field = word.islower() and _BEGINS_A_LINE.match(before) and _IS_GIVEN_A_TYPE.match(after)
    is_option = is_field or (after.startswith(("'", '"')) and _NAMES_AN_OPTION.search(before))
    dashed = word.replace("_", "-")
    return (
        word if _is_symbol(before, word, after) else None,
        f"--{dashed}" if is_option else None,
        dashed if is_field and dashed != word else None,
    )


def _is_symbol(before: str, name: str, after: str) -> bool:
    is_variable = name.isupper() and "_" in name.strip("_")
    if is_variable and _READS_A_VARIABLE.search(before):  # it exists by being read
        return True
    if _DECLARES.search(before):
        return "import " not in before and not after.rstrip().endswith(",")
    if not (LIKE_CODE.search(name) or "-" in name) or (_IS_LOCAL.match(before) and not is_variable):
        return False
    if _IS_A_KEY.search(f"{before}\0{after[:2]}"):
        return True
    is_first, is_typed = _BEGINS_A_LINE.match(before), _HAS_A_TYPE.match(before)
    if (is_first or (is_typed and is_variable)) and _IS_GIVEN_A_VALUE.match(after):
        # Else it is an argument, or a key of someone else's options.
        return not after.rstrip().endswith(",") or bool(_IS_GIVEN_A_TYPE.match(after))
    return bool((is_first or is_typed) and _OPENS_A_BODY.match(after))
