"""Hand-written CUDA as a `Translation`, to test the runtime apart from the compiler."""

from rs2cu.runtime.executor import open_executor
from rs2cu.typemap.abi.signature import Parameter, Signature, Translation


def value(name, type):
    return Parameter(name, getattr(type, "name", "T"), "value", type)


def array(name, type, *, passing="pointer", written=True, may_alias=False):
    return Parameter(name, "&mut [T]" if written else "&[T]", passing, type, written, may_alias)


def translation(declared, body, params, *, before="", sites=(), options=(), **signature):
    """The kernel `k(declared) { body }`, on line 7 of `k.rs`."""
    cuda = f'{before}\nextern "C" __global__ void k({declared}) {{\n{body}\n}}\n'
    kernel = Signature("k", "k", "plain", "k.rs", 7, list(params), **signature)
    return Translation(cuda, [kernel], list(sites), tuple(options))


def launcher(device, *arguments, **keywords):
    """The `launch` method of such a kernel. `device` is a name or an executor."""
    made = translation(*arguments, **keywords)
    executor = open_executor(device) if isinstance(device, str) else device
    return executor.prepare(made, made.kernels[0]).launch
