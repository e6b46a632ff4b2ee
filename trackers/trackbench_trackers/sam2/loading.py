"""Find SAM 2.1's weights, and load them with transformers."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from trackbench import TrackbenchError

SIZES = {size: f"facebook/sam2.1-hiera-{size}" for size in ("tiny", "small", "base-plus", "large")}
FILES = ("config.json", "model.safetensors")
STRIDE_PX = 16


def find_files(model: str | Path) -> list[Path]:
    """Return a model's `FILES`, and download those that are not in Hugging Face's cache.

    Args:
        model: One of `SIZES`, a folder, or the name of a model on Hugging Face.

    Raises:
        TrackbenchError: If transformers is not installed, or a file cannot be had.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if find_spec("transformers") is None:
        raise TrackbenchError("sam2 needs transformers: pip install 'trackbench[sam2]'")
    name = SIZES.get(str(model), str(model))
    folder = Path(name).expanduser()
    if folder.is_dir():
        for file in FILES:
            if not (folder / file).is_file():
                raise TrackbenchError(f"{folder} has no {file}; copy it from {SIZES['tiny']}")
        return [(folder / file).absolute() for file in FILES]
    if name.count("/") != 1 or name.startswith(("/", ".", "~")):
        raise TrackbenchError(
            f"model is {', '.join(SIZES)}, a folder, or a name such as {SIZES['tiny']}; "
            f"{name!r} is none of these"
        )
    try:
        # Ask the cache first: a cluster's nodes are often offline, and would wait for a time-out.
        cached = [try_to_load_from_cache(name, file) for file in FILES]
        if all(isinstance(path, str) for path in cached):
            return [Path(str(path)) for path in cached]
        return [Path(hf_hub_download(name, file)) for file in FILES]
    except Exception as error:  # The client raises its own errors, its HTTP library's and OSError.
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise TrackbenchError(
            f"{name} is not a folder, and cannot be downloaded from Hugging Face ({cause}). "
            f"Without a network, run `hf download {name} {' '.join(FILES)} --local-dir DIR` on "
            "another machine, copy DIR here, and pass --set model=DIR"
        ) from error


def load_model(folder: Path, size_px: int) -> Any:
    """Return transformers' `Sam2VideoModel` in float32, for square images with this side."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file
    from transformers import Sam2VideoConfig, Sam2VideoModel

    try:
        settings = json.loads((folder / FILES[0]).read_bytes())
        settings.pop("memory_attention_rope_theta", None)  # It is the default, and draws a warning.
        config: Any = Sam2VideoConfig(**settings)
        config.image_size = config.prompt_encoder_config.image_size = size_px
        config.vision_config.backbone_feature_sizes = [[size_px // s] * 2 for s in (4, 8, 16)]
        config.memory_attention_rope_feat_sizes = [size_px // STRIDE_PX] * 2
        # `from_pretrained` would fill missing weights at random, and may fetch kernels' code.
        with torch.device("meta"):
            model: Any = Sam2VideoModel(config)
        model.load_state_dict(load_file(folder / FILES[1]), assign=True)
    except (SafetensorError, RuntimeError, ValueError, TypeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise TrackbenchError(
            f"{folder} does not hold SAM 2.1 for video, as {SIZES['tiny']} does: {cause}"
        ) from error
    return model.float().eval().requires_grad_(False)
