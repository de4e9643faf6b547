"""Charts as providers take them."""

from base64 import b64encode

from cortiq.prompt.request import Request


def pictures(request: Request) -> list[str]:
    """Each chart as a PNG in base64."""
    if not request.charts:
        return []
    from services.llm.providers.chart_image import render_chart

    return [b64encode(render_chart(chart)).decode("ascii") for chart in request.charts]


def picture_urls(request: Request) -> list[str]:
    return [f"data:image/png;base64,{picture}" for picture in pictures(request)]
