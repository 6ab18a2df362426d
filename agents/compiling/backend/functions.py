"""Takes a Python function through Numba's passes and ours, for arguments of given types."""

import contextlib
import functools
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

import numba
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import bytecode, errors, funcdesc, ir, registry, targetconfig
from numba.core import typed_passes as typed
from numba.core import untyped_passes as untyped
from numba.core.base import BaseContext
from numba.core.compiler import CompilerBase, Flags
from numba.core.typing import Signature, signature

from gridworld_env.jit import CompileError, release_signals

from ..bytecode import handling_line
from ..call_graph import is_user_code
from ..objects import CHOOSERS, blame
from ..subset import outside_objection
from . import guard, substitutes
from .folding import Folder
from .lowering import Library, Lower, arrange
from .object_types import ObjectType
from .super_opcode import reading_super

if TYPE_CHECKING:
    from ..call import Program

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

    def __init__(self, program: "Program") -> None:
        self.program = program
        self.done: dict[object, Specialised | Exception] = {}

    def specialise(
        self, function: Any, args: Iterable[types.Type], keywords: Mapping[str, types.Type] = {}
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
        key = function, tuple(arrange(function, args, keywords, numba.typeof))
        if key not in self.done:
            self.done[key] = errors.TypingError("a function that calls itself does not compile")
            try:
                self.done[key] = Specialised(*key, self)
            except Exception as error:
                self.done[key] = error
        if isinstance(result := self.done[key], Exception):
            raise result
        return result


class Specialised:
    """One function for one set of argument types. It is typed at once, and lowered if called."""

    def __init__(
        self, function: FunctionType, args: tuple[types.Type, ...], compiler: Compiler
    ) -> None:
        self.function, self.args, self.compiler = function, args, compiler
        self.is_users, program = is_user_code(function), compiler.program
        is_for_users = function.__module__ == substitutes.__name__ and program.graph.user_functions
        self.is_checked = self.is_users or bool(is_for_users)
        self.flags = flags = Flags()
        flags.nrt, flags.boundscheck = True, self.is_checked or program.checks_all
        flags.error_model = "python" if flags.boundscheck else "numpy"
        contexts = registry.cpu_target.typing_context, registry.cpu_target.target_context
        self.state = CompilerBase(*contexts, None, args, None, flags, {}).state
        with self._stage():
            self._infer_types()
        self.return_type = self.state.return_type

    @contextlib.contextmanager
    def _stage(self) -> Iterator[None]:
        """Sets Numba's flags, and explains errors. Others in our code mean a broken compiler."""
        release_signals()
        try:
            with targetconfig.ConfigStack().enter(self.flags.copy()):
                yield
        except CompileError:
            raise
        except Exception as error:
            if not (self.is_users or isinstance(error, _FAILURES)):
                raise
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Exception:
        """A fault in users' code is final. One in ours is left for its caller to place."""
        code = self.function.__code__
        text = re.sub(r"\x1b\[\d+m", "", str(error))
        problem = _first_sentence(text)
        message = f"{self.function.__qualname__} cannot be compiled: {text}"
        if not self.is_users:
            return errors.TypingError(f"{problem}\n{message}")  # type: ignore[no-any-return]
        place = re.search(
            re.escape(code.co_filename) + r"\D{1,9}(\d+)", f"{vars(error).get('loc')}{text}"
        )
        reason = blame(code.co_filename, int(place[1]) if place else code.co_firstlineno, problem)
        return CompileError(f"{reason}\n{message}", reason)

    def _run(self, passes: Iterable[type]) -> None:
        for each in passes:
            each().run_pass(self.state)

    def _infer_types(self) -> None:
        state = self.state
        if self.is_users:
            self._refuse_what_is_never_the_same()
        state.func_id = bytecode.FunctionIdentity.from_function(self.function)
        state.lifted, state.lifted_from = (), None
        with reading_super():
            self._run(_READING)
            if any(isinstance(inner, CodeType) for inner in self.function.__code__.co_consts):
                self._run([untyped.InlineClosureLikes])
        if self.is_users:
            _simplify_raising(state.func_ir)
        self.result = Folder(self).run()
        if self.is_users:
            guard.check_before_typing(state.func_ir)
        self._run(_TYPING)
        guard.check_typed(state, self.is_users)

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
    def lowered(self) -> tuple[funcdesc.FunctionDescriptor, Library]:
        """The function's descriptor, and the library that holds its LLVM code."""
        with self._stage():
            return self._lower()

    def _lower(self) -> tuple[funcdesc.FunctionDescriptor, Library]:
        state, context = self.state, self.state.targetctx
        self._run([typed.PreLowerStripPhis, typed.InlineOverloads])
        if any(_is_array_arithmetic(*call) for call in state.calltypes.items()):
            self._run([typed.NopythonRewrites])  # It fuses the loops.
        self._run([typed.IRLegalization])
        library = Library(context.codegen(), self.function.__qualname__)
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            *(state.func_ir, state.typemap, state.return_type, state.calltypes),
            mangler=context.mangler,
            inline=True,
            noalias=False,
            abi_tags=[self.compiler.program.name],
        )
        with context.push_code_library(library):
            lower = Lower(context, library, descriptor, state.func_ir, metadata=state.metadata)
            lower.is_checked = self.is_checked
            lower._counts_from_zero = self._counts_from_zero()
            lower.lower()
        return descriptor, library

    def _counts_from_zero(self) -> bool:
        """Whether the function or its class says so, and it has nothing like `x[-1]`."""
        is_method = self.args and isinstance(self.args[0], ObjectType)
        home = self.args[0].layout.cls if is_method else self.function
        is_safe = not (self.flags.boundscheck or _has_negative(self.function.__code__.co_consts))
        return is_safe and getattr(home, "_counts_from_zero", False)

    def call(self, context: BaseContext, builder: IRBuilder, values: list[Value]) -> Value:
        """Emit a call to the function."""
        descriptor, library = self.lowered
        library.link_into(context.active_code_library)
        called = signature(self.return_type, *self.args)
        return context.call_internal(builder, descriptor, called, values)


def _has_negative(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_has_negative, value))
    return isinstance(value, int) and value < 0


def _is_array_arithmetic(expression: ir.Inst, call: Signature) -> bool:
    is_operator = isinstance(expression, ir.Expr) and expression.op == "binop"
    return is_operator and isinstance(call.return_type, types.Array)


def _first_sentence(text: str) -> str:
    lines = (
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    )
    sentence = next(lines, "").partition(". Raised from")[0]
    is_jargon = re.search(
        r"Function\(|implementation|[Uu]nify|opcode|unsupported|Resolution", sentence
    )
    return sentence if 0 < len(sentence) < 120 and not is_jargon else "Numba cannot compile this"


def _simplify_raising(code: ir.FunctionIR) -> None:
    """Plain Python will raise the real exception, so how it is made need not compile."""
    for block in code.blocks.values():
        if isinstance(end := block.terminator, ir.Raise):
            arguments = [s for s in block.body if isinstance(getattr(s, "value", None), ir.Arg)]
            block.body = [*arguments, ir.StaticRaise(ValueError, (), end.loc)]
