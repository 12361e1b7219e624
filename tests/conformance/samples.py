"""The files that real libraries wrote, as cases. A file of examples by name gives one case for each."""

from chatcodec.conformance import Case, fixtures_folder
from chatcodec.model import jsontext

SAMPLES = fixtures_folder() / "samples"


def _example(name, message):
    return Case(name=name.replace(" ", "-").replace("/", "-"), input=jsontext.dumps([message]).decode())


def example_cases():
    for file in sorted(SAMPLES.glob("langchain/*.all-classes.json")):
        for name, shapes in jsontext.loads(file.read_bytes()).items():
            for shape, message in shapes.items():
                yield _example(f"{file.name.removesuffix('.all-classes.json')}.{name}.{shape}", message)
    for file in sorted(SAMPLES.glob("langchain/*.provider-messages.json")):
        for name, message in jsontext.loads(file.read_bytes()).items():
            yield _example(f"{file.stem}.{name}", message)
