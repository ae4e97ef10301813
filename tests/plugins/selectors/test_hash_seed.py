import os

import pytest
from commands import spawn

# These steps pass names through sets, whose order follows the hash seed.
STEPS = "[{name:vote,base:forward,repeats:3},{name:fixed,features:[s5,bmi,bp]},stepwise]"


@pytest.mark.slow
def test_another_hash_seed_gives_the_same_result():
    def result(hash_seed):
        done = spawn(
            "selector=chain",
            f"selector.steps={STEPS}",
            "selector.keep=[sex,age]",
            "evaluation.folds=2",
            "cache=false",
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
        )
        assert done.status == 0, done.err
        return done.result | {"seconds": None}, (done.folder / "predictions.csv").read_bytes()

    assert result("1") == result("2")
