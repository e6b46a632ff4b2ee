"""The salience paper's ablation: does it help to start from a salience network's first layers?"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

import trackbench
from trackbench import TrackbenchError, replacing
from trackbench_trackers.inference.precision import choose_device, learning_precision
from trackbench_trackers.mdcnn.recipes import Recipe
from trackbench_trackers.mdcnn.training import TRAINER, starting_weights
from trackbench_trackers.training.options import TrainingOptions
from trackbench_trackers.training.resuming import Conditions, refuse_changes
from trackbench_trackers.training.trainer import describe, say, unchecked_warning
from trackbench_trackers.weights.checkpoint import load_checkpoint


def _trained(options: TrainingOptions, recipe: Recipe, layers: int) -> Path:
    """Return the weights with so many layers transferred, which are trained if they are absent."""
    recipe = replace(recipe, transferred=layers)
    options = replace(options, out=options.out / f"transferred{layers}.safetensors")
    if not options.out.exists():
        TRAINER.train(options, recipe)
    return options.out


def _check_conditions(options: TrainingOptions, recipe: Recipe) -> None:
    """Refuse a folder whose networks were trained differently, or else record how they will be."""
    recipe = replace(recipe, transferred=1)  # Any count but 0 needs all the starting weights.
    precision = learning_precision(options.precision, choose_device(options.device))
    conditions = Conditions.of(
        vars(recipe) | {"transferred": None, "seed": options.seed, "precision": precision},
        TRAINER.read_mix(recipe, options.data),
        starting_weights(recipe, options.imagenet),
    )
    record = options.out / "conditions.json"
    finished = sorted(options.out.glob("transferred[0-9].safetensors"))
    if finished and record.exists():
        try:
            changes = Conditions(**json.loads(record.read_bytes())).changes(conditions)
        except (ValueError, TypeError):
            raise TrackbenchError(f"{record} is damaged; delete it to go on without it") from None
        refuse_changes(options.out, changes)
        return
    for path in finished:  # Release 0.2.0 kept no record, but each checkpoint has its recipe.
        found = load_checkpoint(path, recipe.network).recipe
        wanted = describe(replace(recipe, transferred=int(path.stem[-1])), options.seed)
        if found != wanted:
            refuse_changes(path, [f"it was {found}", f"and is {wanted}"])
        say(unchecked_warning(path))
    with replacing(record) as draft:
        draft.write_text(json.dumps(asdict(conditions), indent=1) + "\n")


def ablate(
    options: TrainingOptions,
    recipe: Recipe,
    layers: Sequence[int],
    seeds: int,
    dataset: str,
    sequences: Sequence[str] | None,
) -> pd.DataFrame:
    """Train and track with each number of `layers` transferred, in the folder `options.out`.

    Returns a row for each number: the main score with each tracking seed, and their mean.
    """
    # A mistyped name must not wait for the training.
    trackbench.open_dataset(dataset, options.data, sequences)
    _check_conditions(options, recipe)
    rows = {}
    for count in layers:
        weights, scores = _trained(options, recipe, count), {}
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
