"""DTensors, on two gloo ranks on loopback."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def test_two_ranks_agree_with_one(python, tmp_path):
    def run(rank):
        script = Path(__file__).with_name("two_ranks.py")
        return python(
            script, tmp_path / "store", rank, GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1"
        )

    with ThreadPoolExecutor(2) as pool:
        ranks = list(pool.map(run, range(2)))
    assert [rank.returncode for rank in ranks] == [0, 0], "\n".join(rank.stderr for rank in ranks)
    assert all(rank.stdout.endswith("parallel_model\n") for rank in ranks)
