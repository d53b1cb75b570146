"""The JSpeech Grammar Format (W3C Note, 5 June 2000).

Groups, options and repeats become hidden nonterminals, so trees show only the author's rules.
Alternatives without weights are equally likely, an option is taken half of the time, and a
repeat goes on with probability one half.
"""

import math
import re
from functools import cache
from typing import Any, NamedTuple

import lark

from lmscore.errors import InvalidError, quoted
from lmscore.grammar.readers import Source
from lmscore.grammar.rules import Grammar, Rule, Symbol, Word

_SYNTAX = r"""
start: HEADER? "grammar" TOKEN ";" imported* definition*
imported: "import" REFERENCE ";"
definition: [PUBLIC] REFERENCE "=" alternatives ";"
alternatives: alternative ("|" alternative)*
alternative: [WEIGHT] item+
?item: TOKEN -> word
     | QUOTED -> quoted_word
     | REFERENCE -> reference
     | "(" alternatives ")" -> group
     | "[" alternatives "]" -> option
     | item "*" -> star
     | item "+" -> plus
     | item _TAG

HEADER.2: /#JSGF[^;\n]*;/i
PUBLIC: "public"
REFERENCE: /<[^<>\s]+>/
TOKEN: /[^\s;=|*+<>()\[\]{}\/"“”]+/
QUOTED: /"(?:[^"\\]|\\.)*"|“[^”]*”/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
_TAG: /\{(?:[^}\\]|\\[\s\S])*\}/
%ignore /\s+|\/\/[^\n]*|\/\*(?s:.*?)\*\//
"""
_OPENING = re.compile(r"(?is)(?:\s|//[^\n]*+|/\*.*?\*/)*+(?:#JSGF|grammar\s+[^\s;]+\s*;)")
_DESCRIPTIONS = {"REFERENCE": "a <rule>", "TOKEN": "a word", "QUOTED": "a word", "_TAG": "a {tag}"}
_CODE_UNIT = r"\\u([0-9a-fA-F]{4})"  # as in Java
_VOID = "<VOID>"  # heads no rule
_START = "<public>"


class _Module(NamedTuple):
    """One file."""

    source: Source
    name: str
    imports: list[lark.Token]
    definitions: dict[str, lark.Tree[lark.Token]]
    public: list[str]


def is_jsgf(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_jsgf(sources: list[Source]) -> Grammar:
    """Sentences start at the public rules of the files that no other file uses."""
    modules: dict[str, _Module] = {}
    for module in map(_parse, sources):
        if modules.setdefault(module.name, module) is not module:
            raise InvalidError(f"Two files are both grammar {quoted(module.name)}. Send one.")
    imported = {name for module in modules.values() for name in _grammars_used(module)}
    roots = [module for name, module in modules.items() if name not in imported]
    roots = roots or list(modules.values())[:1]

    names: dict[tuple[str, str], str] = {}
    taken: set[str] = set()
    for module in sorted(modules.values(), key=lambda module: module.name in imported):
        for rule in module.definitions:
            names[module.name, rule] = f"{module.name}.{rule}" if rule in taken else rule
            taken.add(rule)
    starts = [names[module.name, rule] for module in roots for rule in module.public]
    if not starts:
        raise InvalidError(f"{roots[0].source.name}: no rule is public. Write `public` before one.")

    rules = [Rule(_START, (start,), 1 / len(starts)) for start in starts if len(starts) > 1]
    for module in modules.values():
        rules += _Expander(module, _scope(module, modules, names)).expand_all()
    # An imported file is a library, so it is no fault that some of its rules go unused.
    own = [names[module.name, rule] for module in roots for rule in module.definitions]
    used = Grammar(_START, rules).reachable([_START, *own])
    rules = [rule for rule in rules if rule.left in used]
    hidden = {rule.left for rule in rules}.difference(names.values()) | {_VOID}
    return Grammar(starts[0] if len(starts) == 1 else _START, rules, dict.fromkeys(hidden, ""))


def _grammars_used(module: _Module) -> set[str]:
    """By an import, or by a rule's full name."""
    references: list[Any] = [
        node.children[0]
        for expansion in module.definitions.values()
        for node in expansion.find_data("reference")
    ]
    return {token[1:-1].rpartition(".")[0] for token in module.imports + references} - {module.name}


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_SYNTAX, parser="lalr")


def _parse(source: Source) -> _Module:
    try:
        parts: list[Any] = _parser().parse(source.text).children
    except lark.UnexpectedInput as error:
        expected = getattr(error, "accepts", None) or getattr(error, "allowed", ())
        wanted = ", ".join(sorted({_describe(name) for name in expected}))
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        position = len(source.text.rstrip()) if ended else error.pos_in_stream or 0
        raise source.error(position, f"JSGF expects one of these here: {wanted}") from None
    name = [part for part in parts if isinstance(part, lark.Token)][-1]
    module = _Module(source, str(name), [], {}, [])
    for part in parts:
        if isinstance(part, lark.Tree) and part.data == "imported":
            module.imports.extend(part.children)  # type: ignore[arg-type]
        elif isinstance(part, lark.Tree):
            definition: list[Any] = part.children
            public, reference, expansion = definition
            if reference[1:-1] in module.definitions or reference in ("<NULL>", _VOID):
                raise source.error(reference.start_pos, "this rule is already defined.")
            module.definitions[reference[1:-1]] = expansion
            module.public.extend([reference[1:-1]] if public else [])
    return module


def _describe(terminal: str) -> str:
    if terminal in _DESCRIPTIONS or terminal == "$END":
        return _DESCRIPTIONS.get(terminal, "the end")
    pattern = _parser().get_terminal(terminal).pattern
    return pattern.value if pattern.type == "str" else f"a {terminal.lower()}"


def _scope(
    module: _Module, modules: dict[str, _Module], names: dict[tuple[str, str], str]
) -> dict[str, set[str]]:
    """The nonterminals that each way of writing a rule's name can mean in one file."""
    scope: dict[str, set[str]] = {}
    for token in module.imports:
        grammar, _, wanted = token[1:-1].rpartition(".")
        at = token.start_pos or 0
        if grammar not in modules:
            raise module.source.error(at, f"upload the file of grammar {quoted(grammar)} as well.")
        if wanted != "*" and wanted not in modules[grammar].public:
            raise module.source.error(at, f"grammar {quoted(grammar)} has no such public rule.")
        for rule in modules[grammar].public if wanted == "*" else [wanted]:
            for spelling in (rule, f"{grammar.rpartition('.')[2]}.{rule}"):
                scope.setdefault(spelling, set()).add(names[grammar, rule])
    for other in modules.values():  # a full name needs no import
        scope |= {f"{other.name}.{rule}": {names[other.name, rule]} for rule in other.public}
    for rule in module.definitions:
        for prefix in ("", f"{module.name}.", f"{module.name.rpartition('.')[2]}."):
            scope[prefix + rule] = {names[module.name, rule]}
    return scope


def _unescaped(escapes: str, word: str) -> str:
    if "\\" not in word:
        return str(word)
    units = re.sub(escapes, lambda found: chr(int(found[1], 16)) if found[1] else found[2], word)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Sequence = tuple[Symbol, ...]
Choices = list[tuple[Sequence, float]]


class _Expander(lark.visitors.Transformer_NonRecursive[lark.Token, Choices]):
    """Each method turns one construct into symbols, given those of its parts."""

    def __init__(self, module: _Module, scope: dict[str, set[str]]) -> None:
        super().__init__(visit_tokens=False)
        self._module, self._scope = module, scope
        self._rules: list[Rule] = []
        self._owner, self._helpers = "", 0

    def expand_all(self) -> list[Rule]:
        for name, expansion in self._module.definitions.items():
            (self._owner,), self._helpers = self._scope[name], 0
            try:
                self._define(self._owner, self.transform(expansion))
            except lark.exceptions.VisitError as error:
                raise error.orig_exc from None
        return self._rules

    def word(self, parts: list[lark.Token]) -> Sequence:
        return (Word(_unescaped(_CODE_UNIT, parts[0])),)

    def quoted_word(self, parts: list[lark.Token]) -> Sequence:
        return (Word(_unescaped(_CODE_UNIT + r"|\\(.)", parts[0][1:-1])),)

    def reference(self, parts: list[lark.Token]) -> Sequence:
        (token,) = parts
        if token in ("<NULL>", _VOID):
            return () if token == "<NULL>" else (_VOID,)
        meanings = self._scope.get(token[1:-1], {token[1:-1]})
        if len(meanings) > 1:
            raise self._error(token, "two imports have this name. Put its grammar's name first.")
        return tuple(meanings)

    def alternative(self, parts: list[Any]) -> tuple[Sequence, lark.Token | None]:
        return tuple(symbol for item in parts[1:] for symbol in item), parts[0]

    def alternatives(self, parts: list[tuple[Sequence, lark.Token | None]]) -> Choices:
        given = [weight for _, weight in parts if weight]
        if 0 < len(given) < len(parts):
            raise self._error(given[0], "give every alternative a weight, or none of them.")
        choices = [(right, self._weight(weight) if weight else 1.0) for right, weight in parts]
        if not any(weight for _, weight in choices):
            raise self._error(given[0], "at least one weight must be above zero.")
        speakable = [(right, weight) for right, weight in choices if weight and _VOID not in right]
        total = math.fsum(weight for _, weight in speakable)
        return [(right, weight / total) for right, weight in speakable] or [((_VOID,), 1.0)]

    def group(self, parts: list[Choices]) -> Sequence:
        (choices,) = parts
        return choices[0][0] if len(choices) == 1 else self._define(self._helper(), choices)

    def option(self, parts: list[Choices]) -> Sequence:
        if _VOID in parts[0][0][0]:
            return ()
        halves = [(right, weight / 2) for right, weight in parts[0]]
        return self._define(self._helper(), [*halves, ((), 0.5)])

    def star(self, parts: list[Sequence]) -> Sequence:
        return () if _VOID in parts[0] else self._repeat((), parts[0])

    def plus(self, parts: list[Sequence]) -> Sequence:
        return parts[0] if _VOID in parts[0] else self._repeat(parts[0], parts[0])

    def _repeat(self, first: Sequence, again: Sequence) -> Sequence:
        name = self._helper()
        return self._define(name, [(first, 0.5), ((name, *again), 0.5)])

    def _helper(self) -> str:
        self._helpers += 1
        return f"<{self._owner}>{self._helpers}"  # no name of the author's has angle brackets

    def _define(self, name: str, choices: Choices) -> Sequence:
        self._rules += [Rule(name, right, weight) for right, weight in choices]
        return (name,)

    def _weight(self, token: lark.Token) -> float:
        try:
            weight = float(token[1:-1].strip().rstrip("fFdD"))  # Java's way to write a float
        except ValueError:
            weight = math.nan
        if not 0 <= weight <= 1e200:
            raise self._error(token, "a weight is a number of zero or more, such as /2.5/.")
        return weight

    def _error(self, token: lark.Token, problem: str) -> InvalidError:
        return self._module.source.error(token.start_pos or 0, problem)
