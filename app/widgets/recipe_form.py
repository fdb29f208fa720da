"""The settings behind the Train button."""

import streamlit as st

from lap_core.anticipation.recipe import FORWARD_BACKWARD, ONE_CLASS
from lap_core.detection.recipe import BUILT_IN, Recipe
from lap_core.jobs.kinds import JobRequest, training_job
from lap_core.learning.teaching import VALIDATION_SHARE, VIDEOS_TO_VALIDATE, DatasetCounts
from lap_core.library.catalogue import Dataset

RECIPES = {"default": "Default", "paper": "As in the LAP paper"}
ALL_RECIPES = RECIPES | {ONE_CLASS: "Normal footage only"}
# Named here because the heads' own module needs torch, which takes seconds to load.
HEADS = {"temporal": "Temporal", "mlp": "MLP", "arnet": "AR-Net", "rtfm": "RTFM", "mcr": "MCR"}
ONE_CLASS_HEADS = {"local": "Local motion and looks", FORWARD_BACKWARD: "Forward-backward"}
_PROPOSALS = {"motion": "Their motion (quick)", "detector": "A detector (slow on a CPU)"}
_SWITCHES = {
    "synthesis": ("Caption features (FS)", "Joins embedded captions to the pictures' features."),
    "mpl": ("Multi-prompt loss (MPL)", "Draws snippets that match a prompt away from normal ones."),
    "pal": ("Pseudo labels (PAL)", "Teaches the snippets that match a prompt as abnormal."),
}


def ask_recipe(dataset: Dataset, counts: DatasetCounts) -> str:
    """Draw the choice of recipe. Without abnormal examples, only one can work."""
    usual = ONE_CLASS if "abnormal" in counts.lacks else "default"
    return st.segmented_control(
        "Recipe",
        ALL_RECIPES,
        default=usual,
        required=True,
        format_func=ALL_RECIPES.__getitem__,
        key=f"recipe-{dataset.id}-{usual}",
    )


def ask_settings(dataset: Dataset, counts: DatasetCounts, base: str) -> JobRequest:
    settings = _ask_one_class() if base == ONE_CLASS else _ask_weak(dataset, counts, base)
    left, right = st.columns([2, 1])
    name = left.text_input("Name", placeholder="The dataset's, with a number").strip()
    seed = right.number_input("Seed", 0, 2**31, 0)
    then_use = st.toggle("Rank this dataset with the new model", True)
    return training_job(dataset, name or None, base, settings, seed=seed, then_use=then_use)


def _ask_one_class() -> dict[str, object]:
    st.caption("It learns how a fixed camera's normal footage looks and moves, and flags the rest.")
    head = st.selectbox("Head", ONE_CLASS_HEADS, format_func=ONE_CLASS_HEADS.__getitem__)
    settings: dict[str, object] = {"head": head}
    if head == FORWARD_BACKWARD:
        st.caption("The benchmark's networks. They take ten minutes or more to train on a CPU.")
        left, right = st.columns([2, 1])
        settings["proposals"] = left.selectbox(
            "Find objects by", _PROPOSALS, format_func=_PROPOSALS.__getitem__
        )
        if steps := right.number_input("Steps", 1, 1_000_000, None, 500, placeholder="Auto"):
            settings["steps"] = steps
    settings["scenes"] = st.toggle(
        "Learn each camera apart",
        True,
        help="A video's camera is its scene. Set it in the library.",
    )
    return settings


def _ask_weak(dataset: Dataset, counts: DatasetCounts, base: str) -> dict[str, object]:
    recipe = BUILT_IN[base]
    if recipe.is_paper and counts.uncaptioned_videos:
        st.warning("This recipe needs captions, or all three switches off. Caption in the library.")
    return _ask_network(recipe) | {"validation_share": _ask_validation(dataset, counts)}


def _ask_network(recipe: Recipe) -> dict[str, object]:
    """Keys carry the recipe, so that choosing another brings its own defaults."""
    left, right = st.columns([2, 1])
    settings: dict[str, object] = {
        "head": left.selectbox(
            "Head",
            HEADS,
            list(HEADS).index(recipe.head),
            HEADS.__getitem__,
            key=f"head-{recipe.base}",
        ),
        "steps": right.number_input(
            "Steps", 10, 100_000, recipe.steps, 50, key=f"steps-{recipe.base}"
        ),
    }
    for name, (title, meaning) in _SWITCHES.items():
        key = f"{name}-{recipe.base}"
        settings[name] = st.toggle(title, getattr(recipe, name), key, meaning)
    return settings


def _ask_validation(dataset: Dataset, counts: DatasetCounts) -> float:
    has_plenty, can_spare = counts.smaller_class >= VIDEOS_TO_VALIDATE, counts.smaller_class > 1
    is_on = st.toggle(
        "Hold videos back for validation",
        has_plenty,
        f"validation-{dataset.id}-{has_plenty}-{can_spare}",
        "They come from the training videos, and are only watched. Test videos are never read.",
        disabled=not can_spare,
    )
    if not can_spare:
        st.caption("Off: it needs two normal and two abnormal training videos.")
    elif not is_on and not has_plenty:
        st.caption(f"Off: with under {VIDEOS_TO_VALIDATE} videos of a class, each one is needed.")
    # A small class must still give up one whole video.
    return (
        min(0.5, max(VALIDATION_SHARE, 1.01 / counts.smaller_class)) if is_on and can_spare else 0
    )
