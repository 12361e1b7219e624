"""The job done with llm-rosetta. Give it inline media only: it downloads image URLs to write Gemini."""

from functools import cache
from typing import Any

from llm_rosetta import BaseConverter, ConversionContext, ConversionPipeline, get_converter_for_provider

# Its name for each dialect that it shares with chatcodec.
PROVIDERS = {
    "openai": "openai_chat",
    "openai-responses": "openai_responses",
    "anthropic": "anthropic",
    "gemini": "google",
}


@cache
def _converter(dialect: str) -> BaseConverter:
    return get_converter_for_provider(PROVIDERS[dialect])


def convert(request: dict[str, Any], source: str, target: str) -> tuple[dict[str, Any], list[str]]:
    """The converted request and the warnings. Its quickest way, with converters that are built once."""
    context = ConversionContext(options={"metadata_mode": "preserve", "output_format": "rest"})
    neutral = _converter(source).request_from_provider({"model": "any"} | request, context=context)
    return _converter(target).request_to_provider(neutral, context=context)


def pipe(request: dict[str, Any], source: str, target: str) -> tuple[dict[str, Any], list[str]]:
    """The same by its pipeline, which is made for each request."""
    pipeline = ConversionPipeline(PROVIDERS[source], PROVIDERS[target], hoist_system_messages=False)
    return pipeline.convert_request({"model": "any"} | request), pipeline.warnings
