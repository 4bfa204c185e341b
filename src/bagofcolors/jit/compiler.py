"""Numba's compiler, less the work that our kernels have no use for.

Numba turns every function into machine code that Python can call, and optimises it once alone and again in
each caller. Here a kernel that another calls is only translated, and becomes part of its caller.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from llvmlite.binding import parse_assembly
from numba import types
from numba.core import compiler, sigutils
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate

from bagofcolors.core.lazy import lazy
from bagofcolors.jit import basics

OPTIONS = {
    "nopython": True,
    "nogil": True,
    "fastmath": {"nnan", "ninf", "nsz"},  # arithmetic keeps its order, so it rounds alike in every caller
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# For closures, whole-array expressions, `with` and `literal_unroll`, none of which a kernel has.
NEEDLESS_PASSES = {
    "InlineClosureLikes",
    "NopythonRewrites",
    "WithLifting",
    "LiteralUnroll",
    "InlineInlinables",
}


class Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=OPTIONS, pipeline_class=_Pipeline)
        self._translated: dict[tuple[Any, ...], Any] = {}

    def prepare(self, signature: str) -> None:
        """Compile it for those arguments, unless the cache has it."""
        self.compile(tuple(sigutils.normalize_signature(signature)[0]))

    def _compilation_chain_init_hook(self) -> None:
        """Numba would look through every installed package for extensions."""

    @lazy
    def _numba_type_(self) -> Any:
        """What it is to a kernel that calls it."""
        kernel = self

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = kernel.py_func

            def generic(self, arguments: tuple[Any, ...], _keywords: object) -> Any:
                return kernel._translate(tuple(map(types.unliteral, arguments))).signature

        return types.Function(Call)

    def _translate(self, arguments: tuple[Any, ...]) -> Any:
        if arguments not in self._translated:
            flags, target, function = compiler.Flags(), self.targetctx, self.py_func
            self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
            flags.no_compile = flags.no_cpython_wrapper = True
            flags.forceinline = not _allocates(function)  # one that does is too long to gain by it
            done = self._translated[arguments] = compiler.compile_extra(
                self.typingctx, target, function, arguments, None, flags, {}, pipeline_class=_Pipeline
            )
            target.insert_user_function(function, done.fndesc, [done.library])
        return self._translated[arguments]


def _allocates(function: Callable[..., Any]) -> bool:
    return not {"empty", "zeros"}.isdisjoint(function.__code__.co_names)


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        kind = _InnerLibrary if self.state.flags.no_compile else _OuterLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        self.state.typingctx = _typing(self.state.typingctx)
        names = {"min": basics.least, "max": basics.greatest} | function.__globals__
        return super().compile_extra(FunctionType(function.__code__, names))

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


class _Typing:
    """A typing context that settles each kind of call once. Numba does so at every call, in every round."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._resolve = cache(
            lambda function, arguments: context.resolve_function_type(function, arguments, {})
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords:
            return self._context.resolve_function_type(function, arguments, keywords)
        return self._resolve(function, tuple(arguments))


_typing = cache(_Typing)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba sets up its passes for each function, even for one that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _OuterLibrary(_Library):
    def _get_module_for_linking(self) -> Any:
        """Nothing links to it, so the cache need only hold its names beside the machine code."""
        symbols = (*self._final_module.functions, *self._final_module.global_variables)
        names = (
            one.name
            for one in symbols
            if one.name and not one.is_declaration and not one.name.startswith("llvm.")
        )
        return parse_assembly("\n".join(f'@"{name}" = global i8 0' for name in names))


class _InnerLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Its caller's optimisation will cover it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
