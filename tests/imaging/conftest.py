import pytest

from medassist.imaging import read_image
from tests.imaging.samples import encoded


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads a dataset, or a file's content, through a file."""
    path = tmp_path_factory.mktemp("read") / "image"

    def read_content(content, name="image", **options):
        path.write_bytes(content if isinstance(content, bytes) else encoded(content))
        return read_image(path, name, **options)

    return read_content
