"""A CUDA device that the CPU plays, so that the GPU's code runs where there is none.

`pytest -p played_cuda` switches it on for the whole process; it cannot be switched off again.
Tensors say that they are on `cuda:0` and hold real values, so torch's own CUDA autocast, gradient
scaler and autograd run. What it imitates is taken from torch's documentation, and proves nothing
about cuDNN's numbers or about speed.

- It refuses tensors of mixed devices, and waiting for the device during a graph's capture.
- A graph replays the recorded operators on the recorded memory.
- Pinned memory must not change while a copy from it may be under way.
- New memory holds NaN, since CUDA's allocator hands out memory that was in use.
- It refuses float64, which Apple's GPUs lack, and float32 convolutions that may use TF32.
"""

import contextlib
import ctypes
import sys
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
# Autograd's engine asks a real CUDA tensor for its stream. It does not ask an XLA tensor, and
# CUDA's autocast can apply to that as well. So C++ is told "xla", and only Python "cuda".
UNDERNEATH = torch.device("xla", 0)
GPU_TYPES = ("cuda", "xla")
AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCUDA)
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
CONVOLUTIONS = {aten.convolution, aten.convolution_backward}
PRODUCTS = {*CONVOLUTIONS, aten.mm, aten.addmm, aten.bmm}
COPIES = {aten._to_copy, aten.copy_}
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal}
UNINITIALISED = {aten.empty, aten.empty_like, aten.new_empty, aten.empty_strided}


class OnGpu(torch.Tensor):
    """A tensor that says that it is on the GPU. Its values are in `host`."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_xla = torch.device("cuda", 0), True, False

    def __new__(cls, host):
        if host.dtype == torch.float64 and host.numel() > 1:  # torch's gradient scaler has one.
            raise TypeError("this GPU has no float64")
        layout = host.shape, host.stride(), host.storage_offset()
        self = torch.Tensor._make_wrapper_subclass(
            cls, *layout, dtype=host.dtype, device=UNDERNEATH, _extra_dispatch_keys=AUTOCAST
        )
        self.host = host
        return self

    def to(self, *args, **kwargs):
        def is_gpu(argument):
            return isinstance(argument, torch.device | str) and "cuda" in str(argument)

        return super().to(*(UNDERNEATH if is_gpu(one) else one for one in args), **kwargs)

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"OnGpu({self.host})"

    def __format__(self, spec):
        return format(self.host, spec)

    def __reduce_ex__(self, protocol):
        return self.host.__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        copy._is_param = getattr(self, "_is_param", False)
        return copy

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return GPU.__torch_dispatch__(func, types, args, kwargs)


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def compute(func, args, kwargs):
    """Run an operator on the CPU. Like cuDNN and cuBLAS, add up 16-bit products in float32."""
    if func.overloadpacket not in PRODUCTS:
        return func(*args, **kwargs)
    dtype, *others = {tensor.dtype for tensor in tensors_in(args)}
    if others:
        raise RuntimeError(f"{func} mixes {dtype} and {others}")
    result = func(*tree_map_only(torch.Tensor, torch.Tensor.float, args), **kwargs)
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to(dtype), result)


class Gpu(TorchDispatchMode):
    """Sees every operator, checks it as CUDA would, and runs it on the CPU."""

    def __init__(self):
        super().__init__()
        self.is_busy = False
        self.graph = None  # that is being captured
        self._pinned, self._uploads = {}, []

    def wait(self, cause="synchronize"):
        if self.graph:
            raise RuntimeError(f"{cause} is not permitted while a graph is captured")
        uploads, self._uploads, self.is_busy = self._uploads, [], False
        if not all(torch.equal(source, before) for source, before in uploads):
            raise RuntimeError("pinned memory changed while a copy from it was under way")

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs, operator = dict(kwargs or {}), func.overloadpacket
        if kwargs.get("pin_memory"):
            pinned = func(*args, **kwargs | {"pin_memory": False})
            self._pinned[pinned.untyped_storage().data_ptr()] = pinned
            return pinned
        leaves = tree_leaves((args, kwargs))
        inputs = [leaf for leaf in leaves if isinstance(leaf, OnGpu)]
        if not inputs and not any(
            isinstance(d, torch.device) and d.type in GPU_TYPES for d in leaves
        ):
            return func(*args, **kwargs)
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), COMPOSITE):
            with self:  # Under inference mode, composite operators arrive whole.
                return func._op_dk(COMPOSITE, *args, **kwargs)

        ends_on_gpu = operator is not aten.copy_ or isinstance(args[0], OnGpu)
        if kwargs.get("device"):
            ends_on_gpu, kwargs["device"] = kwargs["device"].type in GPU_TYPES, torch.device("cpu")
        if operator in COPIES:
            self._check_copy(operator, args, kwargs, ends_on_gpu)
        else:
            self._check(func, args, kwargs)
        args, kwargs = tree_map_only(OnGpu, lambda tensor: tensor.host, (args, kwargs))
        if self.graph and func._schema.is_mutable:
            self.graph.overwritten.append((args[0], args[0].clone()))
        result = compute(func, args, kwargs)
        if operator in UNINITIALISED and result.is_floating_point():
            result.fill_(torch.nan)
        if not ends_on_gpu:
            return result
        if not func.is_view and operator not in WAITING:
            self.is_busy = True
            if self.graph:
                self.graph.steps.append((func, args, kwargs, result))
        return tree_map_only(torch.Tensor, lambda host: wrapped(host, func, inputs), result)

    def _check_copy(self, operator, args, kwargs, ends_on_gpu):
        source = args[0] if operator is aten._to_copy else args[1]
        if isinstance(source, OnGpu) == ends_on_gpu:
            return
        is_asynchronous = kwargs.get("non_blocking") or args[2:] == (True,)
        if is_asynchronous and ends_on_gpu and source.untyped_storage().data_ptr() in self._pinned:
            self._uploads.append((source, source.clone()))
        elif self.graph or not is_asynchronous:
            self.wait("a copy between host and device")

    def _check(self, func, args, kwargs):
        operator = func.overloadpacket
        on_host = [one for one in tensors_in((args, kwargs)) if not isinstance(one, OnGpu)]
        if operator in INDEXING:
            if any(
                one.dim() and not isinstance(one, OnGpu) for one in tensors_in([args[0], args[2:]])
            ):
                raise RuntimeError(f"{func}: only the indices may be on the CPU")
            if any(
                one.dtype == torch.bool or not isinstance(one, OnGpu) for one in tensors_in(args[1])
            ):
                self.wait("indexing with a mask or from the host")
        elif any(one.dim() or (func._schema.is_mutable and one is args[0]) for one in on_host):
            raise RuntimeError(f"{func} expected all tensors to be on the same device")
        elif operator in WAITING:
            self.wait(str(func))
        elif (
            operator in CONVOLUTIONS
            and args[0].dtype == torch.float32
            and torch.backends.cudnn.conv.fp32_precision != "ieee"
        ):
            raise RuntimeError("this float32 convolution would use TF32")


def wrapped(host, func, inputs):
    """Return an operator's output as a tensor on the GPU."""
    for tensor in inputs:
        if func._schema.is_mutable and tensor.host is host:
            if (tensor.shape, tensor.stride()) != (host.shape, host.stride()):
                with torch._C._DisableTorchDispatch(), torch.no_grad():
                    tensor.data = OnGpu(host)
            return tensor
    if func.is_view:  # A view is an inference tensor exactly if its base is.
        with torch.inference_mode(inputs[0].is_inference()):
            return OnGpu(host)
    return OnGpu(host)


class Graph:
    """Stands for `torch.cuda.CUDAGraph`."""

    def __init__(self):
        self.steps, self.overwritten = [], []

    def replay(self):
        GPU.is_busy = True
        with _disable_current_modes(), torch.inference_mode():
            for func, args, kwargs, outputs in self.steps:
                results = compute(func, args, kwargs)
                for output, result in zip(tensors_in(outputs), tensors_in(results), strict=True):
                    output.copy_(result)


@contextlib.contextmanager
def capture(graph, **_):
    """Stands for `torch.cuda.graph`. A real capture runs nothing, so its writes are undone."""
    GPU.wait()
    GPU.graph = graph
    try:
        yield
    finally:
        GPU.graph = None
    with _disable_current_modes(), torch.inference_mode():
        while graph.overwritten:
            tensor, before = graph.overwritten.pop()
            tensor.copy_(before)


class Stream:
    """Stands for every stream."""

    def __init__(self, *_):
        pass

    def wait_stream(self, other):
        pass

    def query(self):
        return not GPU.is_busy


def install_device_guards():
    """Give CUDA and XLA the guards through which torch's C++ switches between devices."""
    library = ctypes.CDLL(f"{torch.__path__[0]}/lib/libc10.so")
    registry = "_ZN3c104impl26device_guard_impl_registryE"
    guards, (cuda, xla, meta) = (ctypes.c_void_p * 15).in_dll(library, registry), (1, 9, 14)
    # torch fakes CUDA's guard only in place of one that counts no devices, and a CPU build has
    # none at all. So show it an object whose every method answers zero.
    zero = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)
    methods = (ctypes.c_void_p * 40)(*[ctypes.cast(zero, ctypes.c_void_p)] * 40)
    stand_in = ctypes.c_void_p(ctypes.addressof(methods))
    guards[cuda] = ctypes.addressof(stand_in)
    torch._C._ensureCUDADeviceGuardSet()
    guards[xla] = guards[meta]  # which does nothing


GPU = Gpu()


def pytest_configure():
    install_device_guards()
    torch._C._set_only_lift_cpu_tensors(True)
    torch.__future__.set_swap_module_params_on_conversion(True)
    sys.modules.setdefault("torch.xla", mock.Mock(spec=[]))
    mock.patch.multiple(
        torch.cuda,
        is_available=lambda: True,
        is_bf16_supported=lambda **_: True,
        _lazy_init=lambda: None,
        current_device=lambda: 0,
        device=contextlib.nullcontext,
        manual_seed_all=lambda seed: None,
        synchronize=lambda device=None: GPU.wait(),
        Stream=Stream,
        current_stream=Stream,
        stream=contextlib.nullcontext,
        CUDAGraph=Graph,
        graph=capture,
        is_current_stream_capturing=lambda: GPU.graph is not None,
    ).start()
    GPU.__enter__()


def pytest_unconfigure():
    GPU.__exit__(None, None, None)
