"""Numba's compiler, less the work that kernels do not need.

Numba optimises each function and turns it into machine code, and then does both again inside
every caller. Here a callee stays unoptimised text, and each kernel is optimised once, whole. The
passes for exceptions, array expressions and freeing memory are left out.
"""

import operator
from collections import defaultdict
from functools import reduce
from inspect import iscode
from typing import Any, ClassVar

from llvmlite.binding import parse_assembly
from numba import typeof, types
from numba.core import typed_passes, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.core.cgutils import alloca_once, normalize_ir_text
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.ir import Assign, Global
from numba.core.ir_utils import build_definitions
from numba.core.lowering import Lower
from numba.core.ssa import reconstruct_ssa
from numba.cpython.builtins import do_minmax
from numba.extending import intrinsic, models, register_model, typeof_impl

from skewcube.runtime.bulk import in_bulk


@register_pass(mutates_CFG=True, analysis_only=False)
class _Closures(untyped_passes.InlineClosureLikes):
    _name = "skewcube_closures"

    def run_pass(self, state: Any) -> bool:
        return any(map(iscode, state.func_id.code.co_consts)) and super().run_pass(state)


def _choosing(comparison: Any) -> Any:
    @intrinsic
    def choose(typing: Any, one: Any, other: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return do_minmax(context, builder, signature.args, arguments, comparison)

        return typing.unify_types(one, other)(one, other), build

    return choose


# Numba would compile a function for each pair of types that these meet.
_BUILT_IN = {"min": _choosing(operator.lt), "max": _choosing(operator.gt)}


@register_pass(mutates_CFG=True, analysis_only=False)
class _SingleAssignment(untyped_passes.ReconstructSSA):
    """Like the next pass, it does not work out again how long each variable lives."""

    _name = "skewcube_single_assignment"

    def run_pass(self, state: Any) -> bool:
        blocks = reconstruct_ssa(state.func_ir).blocks
        defined = state.func_ir._definitions = build_definitions(blocks)
        for call in (own for block in blocks.values() for own in block.find_exprs("call")):
            if len(call.args) == 2 and isinstance(callee := defined[call.func.name][0], Global):
                callee.value = _BUILT_IN.get(callee.name, callee.value)
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _StripPhis(typed_passes.PreLowerStripPhis):
    _name = "skewcube_strip_phis"

    def run_pass(self, state: Any) -> bool:
        state.func_ir._definitions = build_definitions(self._strip_phi_nodes(state.func_ir).blocks)
        return True


_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    _Closures,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    _SingleAssignment,
    typed_passes.NopythonTypeInference,
    _StripPhis,
)


class Whole(types.NamedTuple):
    """A long named tuple, which calls pass as one value and not field by field."""


@register_model(Whole)
class _WholeModel(models.TupleModel):
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def passed_whole(fields: type) -> None:
    """Give that type to the named tuples of a class."""
    typeof_impl.register(fields)(lambda own, _: Whole(list(map(typeof, own)), fields))


class _Typing:
    """Numba's typing, which here remembers the type of each call."""

    known: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if (key := (function, *arguments, *dict(keywords).items())) not in self.known:
            self.known[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self.known[key]


class _Lower(Lower):
    """Kernels count no references, carry no debugging data, and have no literal types."""

    def alloca_lltype(self, name: str, kind: Any, datamodel: Any = None) -> Any:
        return alloca_once(self.builder, kind, name=name, zfill=False)

    def _find_singly_assigned_variable(self) -> None:
        """These need no place in memory. Numba takes only those that stay within one block."""
        assigned, used, blocks = defaultdict(list), defaultdict(set), self.blocks
        for label, block in blocks.items():
            for own in block.find_insts(Assign):
                assigned[own.target.name].append(label)
        for label, names in compute_use_defs(blocks).usemap.items():
            for name in names:
                used[name].add(label)
        before = compute_cfg_from_blocks(blocks).dominators()
        self._blk_local_varmap: dict[str, Any] = {}
        self._singly_assigned_vars = {
            name
            for name, (label, *others) in assigned.items()
            if not others and all(label < use and label in before[use] for use in used[name])
        }

    def lower_block(self, block: Any) -> None:
        for own in block.body:
            self.loc = own.loc
            self.lower_inst(own)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self._alloca_var(name, self.typeof(name))
            self.builder.store(value, self.getvar(name))

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        context, typed = self.context, self.fndesc.calltypes[expression]
        operands = [
            context.cast(self.builder, self.loadvar(own.name), self.typeof(own.name), kind)
            for own, kind in zip((expression.lhs, expression.rhs), typed.args, strict=True)
        ]
        power = getattr(self.typeof(expression.rhs.name), "literal_value", 0)
        if function is operator.pow and typed.args[0] == types.float64 and power > 0:
            return reduce(self.builder.fmul, operands[:1] * power)
        function = context.typing_context.resolve_value_type(function)
        signature = _Typing(context.typing_context).resolve_function_type(function, typed.args, {})
        value = context.get_function(function, signature)(self.builder, operands)
        return context.cast(self.builder, value, typed.return_type, result)

    def incref(self, kind: Any, value: Any) -> None:
        return None

    decref = incref


class _KernelLibrary(JITCodeLibrary):
    """It links each of its callees once, at whatever depth they are called."""

    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        self._linking_libraries += getattr(library, "callees", ())

    def add_ir_module(self, module: Any) -> None:
        """It is verified only once the kernel is whole."""
        parsed = parse_assembly(normalize_ir_text(str(module)))
        parsed.data_layout = self._codegen._data_layout
        self._final_module.link_in(parsed)

    def _optimize_final_module(self) -> None:
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _CalleeLibrary(_KernelLibrary):
    def finalize(self) -> None:
        self.callees, self._finalized = list(dict.fromkeys(self._linking_libraries)), True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name, lowering_class = "skewcube_lowering", _Lower

    def run_pass(self, state: Any) -> bool:
        is_callee = state.flags.no_compile = state.flags.no_cpython_wrapper
        kind = _CalleeLibrary if is_callee else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = state.targetctx.typing_context
        super().run_pass(state)
        if is_callee:
            # Numba knows a function by a built-in one. This refuses any call from Python.
            name: Any = [].copy
            state.targetctx.insert_user_function(name, state["cr"].fndesc, [state.library])
            state["cr"] = state["cr"]._replace(cfunc=name)
        return True


class Compiler(CompilerBase):
    compile_extra = in_bulk()(CompilerBase.compile_extra)

    def define_pipelines(self) -> list[Any]:
        self.state.typingctx, pipeline = _Typing(self.state.typingctx), PassManager("kernel")
        for own in (*_PASSES, _Lowering, typed_passes.NoPythonBackend):
            pipeline.add_pass(own)
        pipeline.finalize()
        return [pipeline]
