"""The salience paper's ablation: does it help to start from a salience network's first layers?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

import trackbench
from trackbench_trackers.mdcnn.recipes import Recipe
from trackbench_trackers.mdcnn.training import train
from trackbench_trackers.training.run import Run
from trackbench_trackers.weights.checkpoint import load_checkpoint


def trained(run: Run, recipe: Recipe, layers: int) -> Path:
    """Weights in the folder `run.out` with so many layers transferred; trained if absent."""
    recipe = replace(recipe, transferred=layers)
    run = replace(run, out=run.out / f"transferred{layers}.safetensors")
    if not run.out.exists():
        train(run, recipe)
    if (found := load_checkpoint(run.out, recipe.network).recipe) != run.describe(recipe):
        raise trackbench.TrackbenchError(f"{run.out} comes from {found}; choose another --out")
    return run.out


def ablate(
    run: Run,
    recipe: Recipe,
    layers: Sequence[int],
    seeds: int,
    dataset: str,
    sequences: Sequence[str] | None,
) -> pd.DataFrame:
    """A row for each number of layers: the main score with each tracking seed, and the mean."""
    trackbench.open_dataset(dataset, run.data, sequences)  # A typo must not wait for the training.
    rows = {}
    for count in layers:
        weights, scores = trained(run, recipe, count), {}
        for seed in range(seeds):
            (row,) = trackbench.run(
                recipe.network,
                dataset,
                settings={"weights": str(weights), "seed": seed},
                name=f"transferred{count}-seed{seed}",
                data=run.data,
                results=run.out / "results",
                sequences=sequences,
                device=run.device,
            ).to_dict("records")
            metric = "auc" if "auc" in row else "eao"
            scores[f"seed {seed}"] = row[metric]
        rows[count] = scores
    table = pd.DataFrame(rows).T.rename_axis(index="layers", columns=metric.upper())
    return table.assign(mean=table.mean(axis=1))
