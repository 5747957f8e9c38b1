import gc

import pytest
from helpers import EXAMPLE

import skosalign as sa


@pytest.mark.parametrize("own", [(123, 4, 5), (0, 4, 5)])
def test_a_call_leaves_the_callers_garbage_collection_as_it_was(own):
    before = gc.get_threshold()
    gc.set_threshold(*own)
    try:
        sa.read_records(EXAMPLE / "test.tsv", source=EXAMPLE / "source.ttl")  # a call in a call
        with pytest.raises(sa.InputError):
            sa.read_vocabulary(EXAMPLE / "missing.ttl")
        assert gc.get_threshold()[:2] == own[:2]
    finally:
        gc.set_threshold(*before)
