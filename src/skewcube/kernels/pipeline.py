"""Numba's compiler, less the work that kernels do not need.

Numba optimises each function and turns it into machine code, and then does both again inside
every caller. Here a callee stays unoptimised text, and each kernel is optimised once, whole.
"""

from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass

from skewcube.runtime.bulk import in_bulk

# They serve array expressions, overloads that ask to be inlined, and literal types.
_UNUSED = (
    typed_passes.NopythonRewrites,
    typed_passes.InlineOverloads,
    untyped_passes.InlineInlinables,
    untyped_passes.LiteralPropagationSubPipelinePass,
)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _CalleeLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        return None

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "skewcube_lowering"

    def run_pass(self, state: Any) -> bool:
        is_callee = state.flags.no_compile = state.flags.no_cpython_wrapper
        kind = _CalleeLibrary if is_callee else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_callee:
            # Numba knows a function by a built-in one. This refuses any call from Python.
            name = [].copy
            state.targetctx.insert_user_function(name, state["cr"].fndesc, [state.library])
            state["cr"] = state["cr"]._replace(cfunc=name)
        return True


class Compiler(CompilerBase):
    compile_extra = in_bulk()(CompilerBase.compile_extra)

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if own is typed_passes.NativeLowering else own, text)
            for own, text in pipeline.passes
            if own not in _UNUSED
        ]
        pipeline.finalize()
        return [pipeline]
