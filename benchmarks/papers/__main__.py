"""Both papers' maps and experiments, beside the default pipeline."""

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.harness import parser_for
from benchmarks.offline import prepared_networks
from benchmarks.papers import asaltag, lps, maps

PARTS = {"maps": maps.run, "asaltag": asaltag.run, "lps": lps.run}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=PARTS, help="run one part instead of all")
    arguments = parser.parse_args()

    networks = prepared_networks()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in [arguments.only] if arguments.only else PARTS:
            PARTS[name](arguments.data, networks)


if __name__ == "__main__":
    main()
