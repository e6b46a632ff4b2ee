"""`trackbench train siamvgg`."""

from pathlib import Path

import click

VGG16_REPOSITORY = "timm/vgg16.tv_in1k"
STEPS_BETWEEN_SAVES = 25


@click.command()
@click.option(
    "--data",
    type=Path,
    default="datasets",
    envvar="TRACKBENCH_DATA",
    help="Folder that holds davis2016 and duts.  [default: $TRACKBENCH_DATA, else datasets]",
)
@click.option(
    "--out",
    type=Path,
    default="checkpoints/siamvgg.safetensors",
    show_default=True,
    help="Checkpoint to write; use it with --set weights=FILE.",
)
@click.option(
    "--vgg16",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help=f"VGG-16 as safetensors.  [default: download {VGG16_REPOSITORY}]",
)
@click.option("--pairs", type=click.IntRange(min=1), default=5600, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
def siamvgg(data: Path, out: Path, vgg16: Path | None, pairs: int, seed: int, device: str) -> None:
    """Fine-tune SiamVGG on DAVIS and DUTS. An interrupted run resumes."""
    from huggingface_hub import hf_hub_download

    from trackbench_trackers.inference.precision import choose_device
    from trackbench_trackers.training.masks import read_davis, read_duts
    from trackbench_trackers.training.pairs import PairSampler
    from trackbench_trackers.training.siamese import Recipe, Training, from_vgg16

    if out.exists():
        raise click.ClickException(f"{out} exists; delete it or choose another --out")
    sampler = PairSampler(read_davis(data / "davis2016"), read_duts(data / "duts"))
    layers = from_vgg16(vgg16 or Path(hf_hub_download(VGG16_REPOSITORY, "model.safetensors")))
    recipe = Recipe(pairs=pairs, seed=seed)
    training = Training(layers, sampler, recipe, choose_device(device))
    progress = out.with_name(f"{out.name}.progress")
    if progress.exists():
        training.resume(progress)
    while training.step < recipe.steps:
        steps = min(STEPS_BETWEEN_SAVES, recipe.steps - training.step)
        loss = sum(training.advance() for _ in range(steps)) / steps
        training.save_progress(progress)
        click.echo(f"step {training.step} of {recipe.steps}: loss {loss:.4f}", err=True)
    training.save_weights(out)
    progress.unlink()
    click.echo(f"Wrote {out}", err=True)
