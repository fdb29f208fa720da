"""The settings behind the Train button."""

import streamlit as st

from lap_core.detection.recipe import BUILT_IN, Recipe
from lap_core.jobs.kinds import Order, training_order
from lap_core.workflows.teaching import VALIDATION_SHARE, VIDEOS_TO_VALIDATE, Material
from lap_core.workspace.tables import Dataset

RECIPES = {"default": "Default", "paper": "As in the LAP paper"}
# Named here because the heads' own module needs torch, which takes seconds to load.
HEADS = {"temporal": "Temporal", "mlp": "MLP", "arnet": "AR-Net", "rtfm": "RTFM", "mcr": "MCR"}
_SWITCHES = {
    "synthesis": ("Caption features (FS)", "Joins embedded captions to the pictures' features."),
    "mpl": ("Multi-prompt loss (MPL)", "Draws snippets that match a prompt away from normal ones."),
    "pal": ("Pseudo labels (PAL)", "Teaches the snippets that match a prompt as abnormal."),
}


def ask_settings(dataset: Dataset, material: Material) -> Order:
    base = st.segmented_control(
        "Recipe", RECIPES, default="default", required=True, format_func=RECIPES.__getitem__
    )
    recipe = BUILT_IN[base]
    if recipe.is_paper and material.uncaptioned_videos:
        st.warning("This recipe needs captions, or all three switches off. Caption in the library.")
    settings = _ask_network(recipe) | {"validation_share": _ask_validation(dataset, material)}
    left, right = st.columns([2, 1])
    name = left.text_input("Name", placeholder="The dataset's, with a number").strip()
    seed = right.number_input("Seed", 0, 2**31, 0)
    then_use = st.toggle("Rank this dataset with the new model", True)
    return training_order(dataset, name or None, base, settings, seed=seed, then_use=then_use)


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


def _ask_validation(dataset: Dataset, material: Material) -> float:
    has_plenty, can_spare = material.smaller_class >= VIDEOS_TO_VALIDATE, material.smaller_class > 1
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
        min(0.5, max(VALIDATION_SHARE, 1.01 / material.smaller_class)) if is_on and can_spare else 0
    )
