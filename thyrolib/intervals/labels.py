"""Each method's name and colour, the same on every page."""

METHOD_NAMES = {
    "hoffmann": "Hoffmann",
    "bhattacharya": "Bhattacharya",
    "em": "EM",
    "kosmic": "kosmic",
    "refiner": "refineR",
    "mixture": "Mixture",
    "parametric": "Parametric",
    "nonparametric": "Nonparametric",
    "robust": "Robust",
}


def __getattr__(name: str) -> dict[str, str]:
    """``METHOD_COLOURS``, made when it is first used, since the palette loads Matplotlib."""
    if name != "METHOD_COLOURS":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from thyrolib import style

    indirect = style.ORANGE, style.SKY, style.PURPLE, style.RED, style.GREEN, style.BLUE
    return dict(zip(METHOD_NAMES, (*indirect, style.BLACK, style.GREY, style.GREY), strict=True))
