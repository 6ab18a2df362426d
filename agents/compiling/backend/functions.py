"""Takes a Python function through Numba's passes and ours, for arguments of given types."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any

import numba
from numba import extending, types
from numba.core import bytecode, compiler, errors, funcdesc, ir, registry, targetconfig
from numba.core import typed_passes as typed
from numba.core import untyped_passes as untyped
from numba.core.typing import templates

from gridworld_env import jit

from ..bytecode import handling_line
from ..objects import CHOOSERS, CompileError, blame
from ..reach import is_theirs
from ..subset import outside_objection
from . import faithful, guard
from .folding import Folder
from .lowering import Library, Lower, References
from .object_types import SAME, Function, ObjectType

_READING = [
    untyped.ExtractByteCode,
    untyped.TranslateByteCode,
    untyped.FixupArgs,
    untyped.IRProcessing,
]
_TYPING = [
    *(untyped.GenericRewrites, untyped.RewriteDynamicRaises, untyped.MakeFunctionToJitFunction),
    *(untyped.ReconstructSSA, typed.NopythonTypeInference),
]
_FAILURES = (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError)


class Compiler:
    """Compiles the functions of one program, each once for each set of argument types."""

    active: "Compiler"  # Numba holds a lock while it compiles, so there is one at a time.
    entry: Any

    def __init__(self, name: str, has_users_code: bool, checks_all: bool) -> None:
        self.name, self.has_users_code, self.checks_all = name, has_users_code, checks_all
        self.done: dict[Any, Specialised | Exception] = {}

    def specialise(
        self, function: Any, args: Iterable[Any], keywords: Mapping[str, Any] = {}
    ) -> "Specialised":
        """`function`, typed for a call with arguments of these types."""
        args = tuple(map(types.unliteral, args))
        keywords = {name: types.unliteral(kind) for name, kind in keywords.items()}
        try:
            inspect.signature(function, follow_wrapped=False).bind(*args, **keywords)
        except TypeError as error:
            raise errors.TypingError(f"this call does not compile ({error})") from None
        if function in CHOOSERS and not (function := CHOOSERS[function](*args, **keywords)):
            raise errors.TypingError(f"this call does not compile for {', '.join(map(str, args))}")
        key = function, tuple(_arrange(function, args, keywords, numba.typeof))
        if key not in self.done:
            self.done[key] = errors.TypingError("a function that calls itself does not compile")
            try:
                self.done[key] = Specialised(*key, self)
            except (errors.TypingError, CompileError) as error:
                self.done[key] = error
        if isinstance(result := self.done[key], Exception):
            raise result
        return result


class Specialised:
    """One function for one set of argument types. It is typed at once, and lowered if called."""

    def __init__(self, function: Any, args: tuple[Any, ...], owner: Compiler) -> None:
        jit.release_signals()
        self.function, self.args, self.owner = function, args, owner
        self.is_theirs = is_theirs(function)
        is_for_users = function.__module__ == faithful.__name__ and owner.has_users_code
        self.is_checked = self.is_theirs or is_for_users
        self.flags = flags = compiler.Flags()
        flags.nrt, flags.boundscheck = True, self.is_checked or owner.checks_all
        flags.error_model = "python" if flags.boundscheck else "numpy"
        contexts = registry.cpu_target.typing_context, registry.cpu_target.target_context
        self.state = compiler.CompilerBase(*contexts, None, args, None, flags, {}).state
        self._attempt(self._infer_types)
        self.return_type = self.state.return_type

    def _attempt(self, work: Callable[[], Any]) -> Any:
        try:
            with targetconfig.ConfigStack().enter(self.flags.copy()):
                return work()
        except CompileError:
            raise
        except Exception as error:
            if not (self.is_theirs or isinstance(error, _FAILURES)):
                raise
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Any:
        """A fault in users' code is final. One in ours is left for its caller to place."""
        code = self.function.__code__
        text = re.sub(r"\x1b\[\d+m", "", str(error)).replace(SAME, "")
        problem = _first_sentence(text)
        place = re.search(
            re.escape(code.co_filename) + r"\D{1,9}(\d+)", f"{vars(error).get('loc')}{text}"
        )
        line = int(place[1]) if place else code.co_firstlineno
        message = f"{self.function.__qualname__} cannot be compiled: {text}"
        if not self.is_theirs:
            return errors.TypingError(f"{problem}\n{message}")
        reason = blame(code.co_filename, line, problem)
        return CompileError(f"{reason}\n{message}", reason)

    def _run(self, passes: Iterable[Any]) -> None:
        for each in passes:
            each().run_pass(self.state)

    def _infer_types(self) -> None:
        state = self.state
        if self.is_theirs:
            self._refuse_what_is_never_the_same()
        state.func_id = bytecode.FunctionIdentity.from_function(self.function)
        state.lifted, state.lifted_from = (), None
        self._run(_READING)
        if any(isinstance(inner, CodeType) for inner in self.function.__code__.co_consts):
            self._run([untyped.InlineClosureLikes])
        if self.is_theirs:
            _simplify_raising(state.func_ir)
        self.result = Folder(
            state.func_ir, self.function, self.args, self.owner, self.is_theirs
        ).run()
        if self.is_theirs:
            guard.check_before_typing(state.func_ir)
        self._run(_TYPING)
        guard.check_assignments(state)
        if self.is_theirs:
            guard.check_users_code(state)

    def _refuse_what_is_never_the_same(self) -> None:
        code = self.function.__code__
        found = outside_objection(self.function, only_modules=True)
        if line := handling_line(code):
            found = line, "`try` and `with` do not compile"
        if code.co_flags & inspect.CO_GENERATOR:
            found = code.co_firstlineno, "a generator does not compile"
        if found:
            raise errors.TypingError(found[1], loc=ir.Loc(code.co_filename, found[0]))

    @functools.cached_property
    def lowered(self) -> tuple[Any, Any]:
        """Its descriptor and its library."""
        lowered: tuple[Any, Any] = self._attempt(self._lower)
        return lowered

    def _lower(self) -> tuple[Any, Any]:
        jit.release_signals()
        state, context = self.state, self.state.targetctx
        self._run([typed.PreLowerStripPhis, typed.InlineOverloads])
        if any(_is_array_arithmetic(*call) for call in state.calltypes.items()):
            self._run([typed.NopythonRewrites])  # It fuses the loops.
        self._run([typed.IRLegalization])
        context.nrt = References(context, True)
        library = Library(context.codegen(), self.function.__qualname__)
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            *(state.func_ir, state.typemap, state.return_type, state.calltypes),
            mangler=context.mangler,
            inline=True,
            noalias=False,
            abi_tags=[self.owner.name],
        )
        with context.push_code_library(library):
            lower = Lower(context, library, descriptor, state.func_ir, metadata=state.metadata)
            lower.is_checked = self.is_checked
            lower.counts_from_zero = self._counts_from_zero()
            lower.lower()
        return descriptor, library

    def _counts_from_zero(self) -> bool:
        """Whether its class or itself says so, and it has nothing like `x[-1]`."""
        is_method = self.args and isinstance(self.args[0], ObjectType)
        home = self.args[0].layout.cls if is_method else self.function
        is_safe = not (self.flags.boundscheck or _has_negative(self.function.__code__.co_consts))
        return is_safe and getattr(home, "counts_from_zero", False)

    def arrange(self, args: Any, keywords: Any, default: Callable[[Any], Any]) -> list[Any]:
        """The arguments of a call, in the order of the parameters."""
        return _arrange(self.function, args, keywords, default)

    def call(self, context: Any, builder: Any, values: Any) -> Any:
        """Emit a call to it."""
        descriptor, library = self.lowered
        library.link_into(context.active_code_library)
        signature = templates.signature(self.return_type, *self.args)
        return context.call_internal(builder, descriptor, signature, values)


def _arrange(function: Any, args: Any, keywords: Any, default: Callable[[Any], Any]) -> list[Any]:
    signature = inspect.signature(function, follow_wrapped=False)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        raise errors.TypingError("a function with *args or **keywords does not compile")
    given = signature.bind(*args, **keywords).arguments
    return [given[n] if n in given else default(p.default) for n, p in signature.parameters.items()]


def _has_negative(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_has_negative, value))
    return isinstance(value, int) and value < 0


def _is_array_arithmetic(expression: Any, signature: Any) -> bool:
    is_operator = isinstance(expression, ir.Expr) and expression.op == "binop"
    return is_operator and isinstance(signature.return_type, types.Array)


def _first_sentence(text: str) -> str:
    lines = (
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    )
    sentence = next(lines, "").partition(". Raised from")[0]
    is_jargon = re.search(
        r"Function\(|implementation|[Uu]nify|opcode|unsupported|Resolution", sentence
    )
    return sentence if 0 < len(sentence) < 120 and not is_jargon else "Numba cannot compile this"


def _simplify_raising(code: Any) -> None:
    """Plain Python will raise the real exception, so how it is made need not compile."""
    for block in code.blocks.values():
        if isinstance(end := block.terminator, ir.Raise):
            arguments = [s for s in block.body if isinstance(getattr(s, "value", None), ir.Arg)]
            block.body = [*arguments, ir.StaticRaise(ValueError, (), end.loc)]


def _define_faithful_methods(kind: Any, methods: dict[str, Any]) -> None:
    @extending.infer_getattr
    class Methods(templates.AttributeTemplate):  # type: ignore[misc]
        key = kind

        def generic_resolve(self, owner: Any, name: str) -> Any:
            if not name.startswith(SAME):
                return None
            if method := methods.get(name.removeprefix(SAME)):
                return Function(method, Compiler.active, owner)
            return (
                self.context.resolve_getattr(owner, name.removeprefix(SAME))
                if not methods
                else None
            )


_define_faithful_methods(types.Array, faithful.ARRAY_METHODS)
_define_faithful_methods(types.NumPyRandomGeneratorType, faithful.GENERATOR_METHODS)
_define_faithful_methods(types.BaseNamedTuple, {})  # It may have a field named `gamma`.
