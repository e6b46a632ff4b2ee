"""The salience paper's ablation: does it help to start from a salience network's first layers?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

import trackbench
from trackbench_trackers.mdcnn.recipes import Recipe
from trackbench_trackers.mdcnn.training import train
from trackbench_trackers.training.trainer import TrainingOptions
from trackbench_trackers.weights.checkpoint import load_checkpoint


def trained(options: TrainingOptions, recipe: Recipe, layers: int) -> Path:
    """Weights in the folder `options.out` with so many layers transferred; trained if absent."""
    recipe = replace(recipe, transferred=layers)
    options = replace(options, out=options.out / f"transferred{layers}.safetensors")
    if not options.out.exists():
        train(options, recipe)
    if (found := load_checkpoint(options.out, recipe.network).recipe) != options.describe(recipe):
        raise trackbench.TrackbenchError(f"{options.out} comes from {found}; choose another --out")
    return options.out


def ablate(
    options: TrainingOptions,
    recipe: Recipe,
    layers: Sequence[int],
    seeds: int,
    dataset: str,
    sequences: Sequence[str] | None,
) -> pd.DataFrame:
    """A row for each number of layers: the main score with each tracking seed, and the mean."""
    trackbench.open_dataset(
        dataset, options.data, sequences
    )  # A typo must not wait for the training.
    rows = {}
    for count in layers:
        weights, scores = trained(options, recipe, count), {}
        for seed in range(seeds):
            (row,) = trackbench.run(
                recipe.network,
                dataset,
                settings={"weights": str(weights), "seed": seed},
                name=f"transferred{count}-seed{seed}",
                data=options.data,
                results=options.out / "results",
                sequences=sequences,
                device=options.device,
            ).to_dict("records")
            metric = "auc" if "auc" in row else "eao"
            scores[f"seed {seed}"] = row[metric]
        rows[count] = scores
    table = pd.DataFrame(rows).T.rename_axis(index="layers", columns=metric.upper())
    return table.assign(mean=table.mean(axis=1))
