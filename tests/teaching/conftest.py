from contextlib import ExitStack

import pytest

from tests.teaching.homes import Home


@pytest.fixture
def new_home(tmp_path):
    with ExitStack() as stack:
        yield lambda name, **options: Home(stack, tmp_path / name, **options)


@pytest.fixture
def here(new_home):
    return new_home("here é")


@pytest.fixture
def there(new_home):
    return new_home("there")
