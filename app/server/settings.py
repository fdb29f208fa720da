"""Streamlit's options. They are code, because an installed app's config.toml is not read."""

MAX_UPLOAD_MB = 2_000

_LIGHT = {
    "primaryColor": "#0e7c86",
    "backgroundColor": "#fbfcfd",
    "secondaryBackgroundColor": "#eef2f5",
    "textColor": "#17212b",
    "borderColor": "#d8dfe5",
    "linkColor": "#0e7c86",
    "grayColor": "#6b7a88",
}
_DARK = {
    "primaryColor": "#1996a1",
    "backgroundColor": "#0f141a",
    "secondaryBackgroundColor": "#1a222b",
    "textColor": "#e3e9ee",
    "borderColor": "#2b3641",
    "linkColor": "#4cc3cd",
    "grayColor": "#8c9aa7",
}

STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "client.disableDataExport": True,  # its CSV would not keep a leading = as text
    "global.developmentMode": False,
    "logger.hideWelcomeMessage": True,  # which would look up the machine's public address
    "logger.level": "warning",
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "theme.baseFontSize": 15,
    "theme.baseRadius": "6px",
    "theme.headingFontSizes": ["1.7rem", "1.35rem", "1.1rem", "1rem"],
    "theme.headingFontWeights": [600, 600, 600, 600],
    **{f"theme.light.{name}": colour for name, colour in _LIGHT.items()},
    **{f"theme.dark.{name}": colour for name, colour in _DARK.items()},
}
