"""Set up the engine and map the sample scene as the plugin does, on any system and without QGIS."""

import runpy
import sys
import tempfile
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().parents[1] / "launcher.py"))["load_package"]()

import landweave  # noqa: E402
from landweave.algorithms.engine import sample  # noqa: E402
from landweave.algorithms.engine.client import Client  # noqa: E402


def main() -> None:
    feedback = landweave.Feedback(print, print)
    landweave.setup(feedback=feedback)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "Мои карты")
        sample.fetch_sample(folder, {}, feedback)
        inputs = {
            "IMAGES": [str(folder / sample.IMAGE)],
            "BANDS": sample.BANDS,
            "SAMPLES": str(folder / sample.POINTS),
            "CLASS_FIELD": "id",
            "OUTPUT": str(folder / "map.tif"),
            "REPORT": str(folder / "report.html"),
        }
        for _ in range(2):  # the second run replaces the first one's files
            accuracy = Client().run("mapregion", inputs, feedback)["OVERALL_ACCURACY"]
            print(f"Agreement with the samples, cross-validated: {accuracy:.1%}")
            if accuracy < 0.5:
                sys.exit("The map is wrong.")


if __name__ == "__main__":
    main()
