"""What the figures of an evaluation are called on a page, and what they mean."""

METRICS = {
    "auc": ("AUC", "How often an abnormal frame scores above a normal one. Chance is 50%."),
    "ap": ("Average precision", "The share of flagged frames that are abnormal, over thresholds."),
    "auc_abn": ("AUC in abnormal videos", "Whether it finds the moment, and not just the video."),
    "auc_per_video": ("AUC within a video", "The mean over videos with both kinds of frame."),
    "video_auc": ("AUC of whole videos", "How well each video's peak score ranks the library."),
    "far": (
        "Normal frames flagged",
        "The share of normal frames that score above 0.5. Lower is better.",
    ),
    "far_abn": ("Flagged in abnormal videos", "The same, in the videos that have an event."),
}


def metric_title(name: str) -> str:
    return METRICS[name][0] if name in METRICS else name[:1].upper() + name[1:]
